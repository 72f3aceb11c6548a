/* Checks what opdwarf.h promises, on the files that `run` puts in the working directory. */
#include <assert.h>
#include <opdwarf.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void succeeds(opdwarf_error *error) {
  if (error)
    fprintf(stderr, "%s\n", error->message);
  assert(!error);
}

static void fails(opdwarf_error *error, uint32_t code, const char *text) {
  assert(error);
  if (error->code != code || !strstr(error->message, text))
    fprintf(stderr, "%u: %s\n", (unsigned)error->code, error->message);
  assert(error->code == code && strstr(error->message, text));
  opdwarf_error_free(error);
}

static void empty(const char *path) {
  FILE *stream = fopen(path, "w");
  assert(stream);
  fclose(stream);
}

static void *look_up_bar(void *file) {
  opdwarf_chain *chain;
  succeeds(opdwarf_lookup(file, 0x1000, 1, &chain));
  assert(chain->address == 0x1000 && !chain->section && chain->op_index == 1 && chain->view == -1);
  assert(chain->frame_count == 2 && chain->doubt_count == 0 && chain->alternative_count == 0);
  const opdwarf_frame *frame = chain->frames[0];
  assert(!strcmp(frame->function, "bar_inl") && !strcmp(frame->file, "bar.h"));
  assert(frame->line == 10 && frame->column == 2);
  return chain;
}

static void threads_share_a_file_and_results_outlive_it(void) {
  opdwarf_options options = OPDWARF_OPTIONS_INIT;
  options.flags = OPDWARF_OPEN_MAPPED;
  opdwarf_file *file;
  succeeds(opdwarf_open("bundle", &options, &file));
  pthread_t threads[4];
  void *chains[4];
  for (int i = 0; i < 4; i++)
    assert(!pthread_create(&threads[i], NULL, look_up_bar, file));
  for (int i = 0; i < 4; i++)
    assert(!pthread_join(threads[i], &chains[i]));
  opdwarf_close(file);
  for (int i = 0; i < 4; i++) {
    opdwarf_chain *chain = chains[i];
    assert(!strcmp(chain->frames[1]->function, "main"));
    opdwarf_chain_free(chain);
  }
}

static void lines_have_places_or_neighbours(const opdwarf_file *file) {
  opdwarf_line *line;
  succeeds(opdwarf_find_line(file, "bar.h", 10, 2, &line));
  assert(line->place_count == 1 && line->has_file && !line->damage);
  const opdwarf_place *place = line->places[0];
  assert(place->chain->op_index == 1 && place->size == 8 && place->copy == 1);
  assert(place->is_stmt && !place->text);
  opdwarf_line_free(line);
  succeeds(opdwarf_find_line(file, "bar.h", 3, 0, &line));
  assert(line->place_count == 0 && line->line_before == 0 && line->line_after == 10);
  opdwarf_line_free(line);
  succeeds(opdwarf_find_line(file, "none.h", 3, 0, &line));
  assert(!line->has_file);
  opdwarf_line_free(line);
}

static void bad_questions_are_errors(const opdwarf_file *file) {
  opdwarf_chain *chain;
  opdwarf_bundle *bundle;
  opdwarf_line *line;
  fails(opdwarf_lookup(NULL, 0, 0, &chain), OPDWARF_ERROR_ARGUMENT, "`file` is NULL");
  assert(!chain);
  fails(opdwarf_lookup(file, 0, 0, NULL), OPDWARF_ERROR_ARGUMENT, "`chain` is NULL");
  fails(opdwarf_lookup(file, 0x1000, 4, &chain), OPDWARF_ERROR_OP_INDEX, "op index 4");
  fails(opdwarf_lookup(file, 0x1000, 256, &chain), OPDWARF_ERROR_OP_INDEX, "op index 256");
  fails(opdwarf_lookup_text(file, NULL, 0, &chain), OPDWARF_ERROR_ARGUMENT, "`address`");
  fails(opdwarf_lookup_text(file, "nothing", 0, &chain), OPDWARF_ERROR_ADDRESS, "nothing");
  fails(opdwarf_lookup_bundle(NULL, 0, &bundle), OPDWARF_ERROR_ARGUMENT, "`file`");
  fails(opdwarf_find_line(file, NULL, 1, 0, &line), OPDWARF_ERROR_ARGUMENT, "`source`");
  fails(opdwarf_find_line(file, "bar.h", 0, 0, &line), OPDWARF_ERROR_ARGUMENT, "`line` is 0");
  succeeds(opdwarf_lookup(file, 0x9000, 0, &chain));
  assert(chain->frame_count == 0);
  opdwarf_chain_free(chain);
  opdwarf_chain_free(NULL);
  opdwarf_close(NULL);
}

static void bad_files_and_options_are_errors(void) {
  opdwarf_file *file;
  fails(opdwarf_open(NULL, NULL, &file), OPDWARF_ERROR_ARGUMENT, "`path`");
  fails(opdwarf_open("bundle", NULL, NULL), OPDWARF_ERROR_ARGUMENT, "`file`");
  fails(opdwarf_open("missing", NULL, &file), OPDWARF_ERROR_IO, "missing: ");
  fails(opdwarf_open("f.c", NULL, &file), OPDWARF_ERROR_FORMAT, "f.c: ");
  fails(opdwarf_open("cut", NULL, &file), OPDWARF_ERROR_DAMAGED, "cut: ");
  fails(opdwarf_open("stripped", NULL, &file), OPDWARF_ERROR_NO_DWARF, "stripped.debug");

  struct {
    opdwarf_options known;
    uint64_t added;
  } later = {OPDWARF_OPTIONS_INIT, 0};
  later.known.size = sizeof later;
  succeeds(opdwarf_open("bundle", &later.known, &file));
  opdwarf_close(file);
  later.added = 1;
  fails(opdwarf_open("bundle", &later.known, &file), OPDWARF_ERROR_ARGUMENT, "does not know");

  opdwarf_options options = OPDWARF_OPTIONS_INIT;
  options.flags = 1 << 20;
  fails(opdwarf_open("bundle", &options, &file), OPDWARF_ERROR_ARGUMENT, "does not know");
  options.flags = 0;
  options.debug_directory_count = 1;
  fails(opdwarf_open("bundle", &options, &file), OPDWARF_ERROR_ARGUMENT, "debug_directories");
  options.size = 0;
  fails(opdwarf_open("bundle", &options, &file), OPDWARF_ERROR_ARGUMENT, "size");
}

static void a_symbol_names_code_without_dwarf(void) {
  opdwarf_options options = OPDWARF_OPTIONS_INIT;
  options.flags = OPDWARF_OPEN_SYMBOLS;
  opdwarf_file *file;
  opdwarf_chain *chain;
  succeeds(opdwarf_open("stripped", &options, &file));
  succeeds(opdwarf_lookup_text(file, "f", 0, &chain));
  assert(!strcmp(chain->frames[0]->function, "f") && !chain->frames[0]->file);
  assert(chain->doubt_count == 1 && strstr(chain->doubts[0], "only a symbol"));
  opdwarf_chain_free(chain);
  opdwarf_close(file);
}

static void overwriting_the_files_does_no_harm(void) {
  const char *directories[] = {"debug"};
  opdwarf_options options = OPDWARF_OPTIONS_INIT;
  options.debug_directories = directories;
  options.debug_directory_count = 1;
  opdwarf_file *file;
  opdwarf_chain *chain;
  succeeds(opdwarf_open("stripped", &options, &file));
  empty("stripped");
  empty("debug/.build-id/ab/cdef01.debug");
  empty("f.dwo");
  succeeds(opdwarf_lookup_text(file, "f", 0, &chain));
  assert(chain->doubt_count == 0 && chain->frames[0]->line == 1);
  opdwarf_chain_free(chain);
  opdwarf_close(file);
}

int main(void) {
  opdwarf_file *file;
  succeeds(opdwarf_open("bundle", NULL, &file));
  lines_have_places_or_neighbours(file);
  bad_questions_are_errors(file);
  opdwarf_close(file);
  threads_share_a_file_and_results_outlive_it();
  bad_files_and_options_are_errors();
  a_symbol_names_code_without_dwarf();
  overwriting_the_files_does_no_harm();
  puts(opdwarf_version());
  return 0;
}
