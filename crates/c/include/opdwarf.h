/* opdwarf's reader: from an operation to its chain of inlined calls, and from a source line to its
 * operations. An ordinary instruction is a bundle with one operation, whose op index is 0.
 *
 * Errors     A function that can fail returns NULL on success, and otherwise an error that the caller
 *            frees. It then sets its result to NULL. A NULL argument is an error unless its
 *            description allows it.
 * Ownership  Each result is freed by the function for its type, together with all that it points to.
 *            It stays valid after its file is closed. Freeing NULL does nothing. The library keeps no
 *            pointer that it is given.
 * Threads    Any number of threads may use one file at once, until it is closed.
 * Growth     A later libopdwarf.so.1 may add members to the end of any struct, and add error codes.
 *            So only the library allocates results, and its arrays hold pointers.
 * Strings    Strings in results are UTF-8. They come from the file and may hold control characters,
 *            so escape them for a terminal.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef OPDWARF_H
#define OPDWARF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library's release, such as "0.1.0". Do not free it. */
const char *opdwarf_version(void);

/* The values of opdwarf_error.code. */
enum {
  OPDWARF_ERROR_OTHER = 1,       /* A cause that has no code of its own. */
  OPDWARF_ERROR_ARGUMENT = 2,    /* An argument is NULL or not valid. */
  OPDWARF_ERROR_IO = 3,          /* The file cannot be read. */
  OPDWARF_ERROR_FORMAT = 4,      /* The file is not an object file that opdwarf reads. */
  OPDWARF_ERROR_NO_DWARF = 5,    /* The file has no DWARF, and no debug file was found. */
  OPDWARF_ERROR_DAMAGED = 6,     /* The file, or the DWARF that the answer needs, does not decode. */
  OPDWARF_ERROR_ADDRESS = 7,     /* The address names no place in the file, or more than one. */
  OPDWARF_ERROR_OP_INDEX = 8,    /* Bundles at this address have no such slot. */
  OPDWARF_ERROR_OTHER_BUILD = 9, /* The address names another module or build id. */
  OPDWARF_ERROR_INTERNAL = 10    /* A bug in the library. The file can still be closed. */
};

typedef struct opdwarf_error {
  uint32_t code;       /* The cause, for programs. */
  const char *message; /* The cause, for people. Its wording may change. */
} opdwarf_error;

void opdwarf_error_free(opdwarf_error *error);

/* The bits of opdwarf_options.flags. */
enum {
  /* Maps the files instead of reading them into memory. That is faster and takes less memory, but if
   * one is overwritten in place before opdwarf_close, answers may be wrong or the process may die
   * of SIGBUS. */
  OPDWARF_OPEN_MAPPED = 1,
  /* Fetches missing debug files from the servers in DEBUGINFOD_URLS, if that is set. */
  OPDWARF_OPEN_DEBUGINFOD = 2,
  /* Names code that no DWARF covers by its symbol, with a doubt. A file without DWARF then opens too. */
  OPDWARF_OPEN_SYMBOLS = 4
};

/* Start from OPDWARF_OPTIONS_INIT. Zero is the default of every member but `size`. */
typedef struct opdwarf_options {
  size_t size; /* sizeof(opdwarf_options), which tells the library what members the caller has. */
  /* Trees of separate debug files to search before /usr/lib/debug. NULL is allowed if the count is 0. */
  const char *const *debug_directories;
  size_t debug_directory_count;
  uint64_t flags;
} opdwarf_options;

#define OPDWARF_OPTIONS_INIT {sizeof(opdwarf_options), NULL, 0, 0}

typedef struct opdwarf_file opdwarf_file;

/* Opens an executable, a library, an object, or an archive's member named as "lib.a(x.o)". By default
 * it is read into memory with its debug, supplementary and split files, so that nothing which happens
 * to them after this call affects an answer. `options` may be NULL for the defaults. */
opdwarf_error *opdwarf_open(const char *path, const opdwarf_options *options, opdwarf_file **file);

/* No other thread may be using the file. */
void opdwarf_close(opdwarf_file *file);

/* One function of a chain, and the place in it. */
typedef struct opdwarf_frame {
  const char *function; /* Demangled. NULL if unknown. */
  const char *file;     /* Relative to the compilation directory if it lies under it. NULL if unknown. */
  uint64_t line;        /* The operation's in the innermost frame, and the call's in others. 0 is none. */
  uint64_t column;      /* 0 is none. */
} opdwarf_frame;

/* The chain of inlined calls of one operation. */
typedef struct opdwarf_chain {
  uint64_t address;    /* In a relocatable file, an offset in `section`. */
  const char *section; /* NULL unless the file is relocatable. */
  uint32_t op_index;
  int64_t view; /* The location view of a place that opdwarf_find_line gives one for, or else -1. */
  /* Innermost first. There are none where nothing covers the address, which is not an error. */
  const opdwarf_frame *const *frames;
  size_t frame_count;
  /* Sentences that say why the frames may be wrong. The chain is exact if there are none. */
  const char *const *doubts;
  size_t doubt_count;
  /* The other chains that the DWARF allows, as for folded functions. They have no alternatives. */
  const struct opdwarf_chain *const *alternatives;
  size_t alternative_count;
} opdwarf_chain;

/* Looks up one operation. The address is the file's own, so subtract a running program's load bias.
 * It may lie anywhere in the bundle. In a relocatable file it is an offset in .text. */
opdwarf_error *opdwarf_lookup(const opdwarf_file *file, uint64_t address, uint32_t op_index,
                              opdwarf_chain **chain);

/* The same for an address as inline-chain reads it: "0x1000", "main", "main+0x2d" or ".init.text+4". */
opdwarf_error *opdwarf_lookup_text(const opdwarf_file *file, const char *address, uint32_t op_index,
                                   opdwarf_chain **chain);

/* Only for a chain that opdwarf_lookup or opdwarf_lookup_text gave. */
void opdwarf_chain_free(opdwarf_chain *chain);

/* The chain of each slot of a bundle, in order. There is at least one. */
typedef struct opdwarf_bundle {
  const opdwarf_chain *const *chains;
  size_t chain_count;
} opdwarf_bundle;

opdwarf_error *opdwarf_lookup_bundle(const opdwarf_file *file, uint64_t address,
                                     opdwarf_bundle **bundle);

void opdwarf_bundle_free(opdwarf_bundle *bundle);

/* One operation or location view of a source line. */
typedef struct opdwarf_place {
  const opdwarf_chain *chain; /* Its first frame has the line. */
  /* The bundle's bytes or, where the file does not record bundles, those up to the next row or inlined
   * copy. It is 0 for a view before the instruction's. */
  uint64_t size;
  size_t copy;      /* Which inlined copy or function has the place, counted from 1. */
  const char *text; /* The operation's assembly text. NULL if the file has none. */
  bool is_stmt;     /* Whether the line table recommends a breakpoint here (DWARF 5, 6.2.2). */
} opdwarf_place;

/* The code of a source line. A line without code has no places, which is not an error. */
typedef struct opdwarf_line {
  const opdwarf_place *const *places; /* By address, and then by op index or view. */
  size_t place_count;
  uint64_t line_before; /* The nearest lines with code, for moving a breakpoint. 0 is none. */
  uint64_t line_after;
  const char *damage; /* The first damage that may have hidden a place, or NULL. */
  bool has_file;      /* Whether any line table lists the source file. */
} opdwarf_line;

/* Finds every operation of a line, which counts from 1. Column 0 means the whole line. A relative
 * `source` means each file whose path ends in the same components. */
opdwarf_error *opdwarf_find_line(const opdwarf_file *file, const char *source, uint64_t line,
                                 uint64_t column, opdwarf_line **code);

void opdwarf_line_free(opdwarf_line *code);

#ifdef __cplusplus
}
#endif

#endif
