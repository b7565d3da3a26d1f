#include "analyzer/output/base64.h"

void base64_write(const struct text *bytes, FILE *stream)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *input = (const unsigned char *)bytes->bytes;
    char output[16 * 1024];
    size_t used = 0;
    for (size_t at = 0; at < bytes->length; at += 3) {
        size_t left = bytes->length - at;
        uint32_t bits = (uint32_t)input[at] << 16 | (left > 1 ? (uint32_t)input[at + 1] << 8 : 0) |
                        (left > 2 ? input[at + 2] : 0);
        output[used++] = digits[bits >> 18];
        output[used++] = digits[bits >> 12 & 63];
        output[used++] = (char)(left > 1 ? digits[bits >> 6 & 63] : '=');
        output[used++] = (char)(left > 2 ? digits[bits & 63] : '=');
        if (used == sizeof output || left <= 3) {
            fwrite(output, 1, used, stream);
            used = 0;
        }
    }
}
