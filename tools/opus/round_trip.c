/* Encodes and decodes a synthetic sound with each of Opus's two codecs, and prints a checksum of
   the packets and the samples. Fixed-point Opus is exact, so every machine prints the same one. */

#include <opus.h>

long write(int file, const void *bytes, unsigned long size);

enum { RATE = 16000, FRAME = RATE / 50, FRAMES = 4 };

static unsigned hash(unsigned sum, const void *bytes, int size) {
    for (int i = 0; i < size; i++)
        sum = (sum ^ ((const unsigned char *)bytes)[i]) * 16777619;
    return sum;
}

/* A sawtooth with a little noise, which SILK takes for voiced speech. */
static void synthesize(opus_int16 *samples, int start) {
    static unsigned noise = 1;
    for (int i = 0; i < FRAME; i++) {
        noise = noise * 1664525 + 1013904223;
        samples[i] = (start + i) % 100 * 160 - 8000 + (noise >> 23);
    }
}

/* Returns 0 if Opus fails. */
static unsigned round_trip(unsigned sum, int application, int bitrate) {
    OpusEncoder *encoder = opus_encoder_create(RATE, 1, application, 0);
    OpusDecoder *decoder = opus_decoder_create(RATE, 1, 0);
    if (!encoder || !decoder || opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bitrate)))
        return 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        opus_int16 samples[FRAME];
        unsigned char packet[400];
        synthesize(samples, frame * FRAME);
        int size = opus_encode(encoder, samples, FRAME, packet, sizeof packet);
        if (size < 0 || opus_decode(decoder, packet, size, samples, FRAME, 0) != FRAME)
            return 0;
        sum = hash(hash(sum, packet, size), samples, sizeof samples);
    }
    return sum;
}

int main(void) {
    unsigned sum = round_trip(2166136261, OPUS_APPLICATION_VOIP, 16000);
    if (sum)
        sum = round_trip(sum, OPUS_APPLICATION_RESTRICTED_LOWDELAY, 48000);
    char text[] = "00000000\n";
    for (int i = 0; i < 8; i++)
        text[i] = "0123456789abcdef"[sum >> (28 - 4 * i) & 15];
    write(1, text, 9);
    return !sum;
}
