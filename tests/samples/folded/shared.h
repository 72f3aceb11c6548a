extern volatile int sink __attribute__((visibility("hidden")));
#define KEEP __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

INLINE void note(int n) {
  sink = n;
}

INLINE void mark(int n) {
  sink = n;
}

#ifdef __cplusplus
template <class T> KEEP T scaled(T n) {
  note(n);
  return n * 77;
}

inline KEEP int in_every_unit(int n) {
  return n ^ 0x55;
}

struct Box {
  int value;
  KEEP Box(int n) : value(n) { note(n + 100); }
};
#define MORE(n) (scaled<int>(n) + scaled<unsigned>(n) + in_every_unit(n) + Box(n).value)
#else
#define MORE(n) 0
#endif
