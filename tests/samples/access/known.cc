// The comments are as in known.c.
struct Left { long id, left; };
struct Right { long id, right; };
struct Both : Left, Right { long own, left; };
struct Virtual { virtual void f(); int value; };
struct Packed : Virtual { int in_padding; };
struct Shared : virtual Left { long mine; };
struct Calls { void (Left::*method)(); long Left::*field; long after; };
struct Arrays { int first[4]; };
struct MoreArrays : Arrays { int second[4]; };
void Virtual::f() {}
Packed packed;
Shared shared;

extern "C" {
long second_base(Both *b) { return b->right; } // exact Both.right
long name_in_two_bases(Both *b) { return b->Right::id; } // exact Both.Right::id
long hidden_name(Both *b) { return b->Left::left; } // exact Both.Left::left
long hiding_name(Both *b) { return b->left; } // exact Both.left
int reused_padding(Packed *p) { return p->in_padding; } // exact Packed.in_padding
long beside_virtual_base(Shared *s) { return s->mine; } // exact Shared.mine
long down_cast(Left *l) { return static_cast<Both *>(l)->own; } // any Both.own
long Left::*member_pointer(Calls *c) { return c->field; } // exact Calls.field
int into_base(MoreArrays *m, long i) { return m->second[i - 4]; } // named MoreArrays.second[]
}
