/* HVX code, by intrinsics and by the vectoriser. */
#include <hexagon_types.h>
#include <hvx_hexagon_protos.h>

static inline HVX_Vector clamp(HVX_Vector x, HVX_Vector low, HVX_Vector high) {
  return Q6_Vh_vmin_VhVh(Q6_Vh_vmax_VhVh(x, low), high);
}

static inline HVX_Vector blend(HVX_Vector a, HVX_Vector b) {
  HVX_VectorPred larger = Q6_Q_vcmp_gt_VhVh(a, b);
  return Q6_V_vmux_QVV(larger, Q6_Vh_vavg_VhVh(a, b), Q6_Vh_vsub_VhVh_sat(b, a));
}

static inline HVX_VectorPair widen(HVX_VectorPair sum, HVX_Vector x, int weights) {
  return Q6_Wh_vmpyacc_WhVubRb(sum, x, weights);
}

void mix(HVX_Vector *restrict out, const HVX_Vector *a, const HVX_Vector *b, int count) {
  HVX_Vector low = Q6_Vh_vsplat_R(-100), high = Q6_Vh_vsplat_R(100);
  for (int i = 0; i < count; i++)
    out[i] = clamp(blend(a[i], b[i]), low, high);
}

void blur(HVX_Vector *restrict out, const HVX_Vector *in, int count, int weights) {
  for (int i = 1; i < count; i++) {
    HVX_VectorPair sum = Q6_W_vcombine_VV(Q6_V_vzero(), Q6_V_vzero());
    sum = widen(sum, Q6_V_valign_VVI(in[i], in[i - 1], 1), weights);
    sum = widen(sum, in[i], weights + 1);
    out[i] = Q6_Vub_vasr_VhVhR_sat(Q6_V_hi_W(sum), Q6_V_lo_W(sum), 4);
  }
}

static inline int scale(int x, int factor) { return x * factor >> 3; }

void scale_all(int *restrict out, const short *in, int factor, int count) {
  for (int i = 0; i < count; i++)
    out[i] += scale(in[i], factor);
}
