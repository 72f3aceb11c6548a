/* Prints the chain of each operation of a bundle, and then the operations of a source line.
 *
 *   cc symbolize.c $(pkg-config --cflags --libs opdwarf) -o symbolize
 *   ./symbolize a.out 0x1000 bar.h 10
 */
#include <inttypes.h>
#include <opdwarf.h>
#include <stdio.h>
#include <stdlib.h>

static void print_chain(const opdwarf_chain *chain) {
  printf("0x%" PRIx64 " op %" PRIu32 ":", chain->address, chain->op_index);
  for (size_t i = 0; i < chain->frame_count; i++) {
    const opdwarf_frame *frame = chain->frames[i];
    printf(" %s[%s:%" PRIu64 "]", frame->function ? frame->function : "??",
           frame->file ? frame->file : "??", frame->line);
  }
  printf("\n");
  for (size_t i = 0; i < chain->doubt_count; i++)
    printf("  inexact: %s\n", chain->doubts[i]);
}

int main(int argc, char **argv) {
  if (argc != 5) {
    fprintf(stderr, "usage: symbolize FILE ADDRESS SOURCE LINE\n");
    return 2;
  }
  opdwarf_file *file = NULL;
  opdwarf_bundle *bundle = NULL;
  opdwarf_line *line = NULL;

  opdwarf_error *error = opdwarf_open(argv[1], NULL, &file);
  if (!error)
    error = opdwarf_lookup_bundle(file, strtoull(argv[2], NULL, 16), &bundle);
  if (!error)
    error = opdwarf_find_line(file, argv[3], strtoull(argv[4], NULL, 10), 0, &line);

  int status = error ? 2 : 0;
  if (error) {
    fprintf(stderr, "symbolize: %s\n", error->message);
  } else {
    for (size_t i = 0; i < bundle->chain_count; i++)
      print_chain(bundle->chains[i]);
    printf("%s:%s is at\n", argv[3], argv[4]);
    for (size_t i = 0; i < line->place_count; i++)
      print_chain(line->places[i]->chain);
  }

  opdwarf_error_free(error);
  opdwarf_line_free(line);
  opdwarf_bundle_free(bundle);
  opdwarf_close(file);
  return status;
}
