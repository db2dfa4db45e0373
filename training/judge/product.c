// A matrix product in 16-bit integers, which AVX2 does faster than one in floats.
// Rows and columns are scaled to the length LENGTH, so no dot product can overflow 32 bits.
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define LENGTH 32000.0f
#define ROWS 6

// quantize writes a row as integers, and returns the factor that turns them back.
static float quantize(int16_t *out, const float *row, int k) {
    float squares = 1e-24f;
    for (int i = 0; i < k; i++) squares += row[i] * row[i];
    float scale = LENGTH / sqrtf(squares);
    for (int i = 0; i < k; i += 16) {
        __m256i low = _mm256_cvtps_epi32(_mm256_loadu_ps(row + i) * scale);
        __m256i high = _mm256_cvtps_epi32(_mm256_loadu_ps(row + i + 8) * scale);
        _mm256_storeu_si256((__m256i *)(out + i), _mm256_permute4x64_epi64(_mm256_packs_epi32(low, high), 0xd8));
    }
    return 1 / scale;
}

// product sets out (m by n) to x (m by k) times a matrix that fast.py has packed.
void product(float *out, const float *x, const int16_t *packed, const float *factors, int m, int k, int n) {
    int16_t codes[ROWS * 16 * k];
    float steps[ROWS * 16];
    for (int first = 0; first < m; first += ROWS * 16) {
        int rows = m - first < ROWS * 16 ? m - first : ROWS * 16;
        for (int i = 0; i < rows; i++) steps[i] = quantize(codes + i * k, x + (long)(first + i) * k, k);
        for (int column = 0; column < n; column += 16) {
            for (int row = 0; row < rows; row += ROWS) {
                const __m256i *w = (const __m256i *)(packed + column * k);
                const int32_t *pairs = (const int32_t *)(codes + row * k);
                __m256i sums[ROWS][2] = {0};
                for (int p = 0; p < k / 2; p++) {
                    __m256i left = _mm256_loadu_si256(w + 2 * p), right = _mm256_loadu_si256(w + 2 * p + 1);
#pragma GCC unroll 6
                    for (int i = 0; i < ROWS; i++) {
                        __m256i pair = _mm256_set1_epi32(pairs[i * (k / 2) + p]);
                        sums[i][0] = _mm256_add_epi32(sums[i][0], _mm256_madd_epi16(pair, left));
                        sums[i][1] = _mm256_add_epi32(sums[i][1], _mm256_madd_epi16(pair, right));
                        // This keeps the sums in registers and in order.
                        __asm__("" : "+x"(sums[i][0]), "+x"(sums[i][1]));
                    }
                }
#pragma GCC unroll 6
                for (int i = 0; i < ROWS; i++) {
                    if (row + i >= rows) break;
                    float *to = out + (long)(first + row + i) * n + column;
                    _mm256_storeu_ps(to, _mm256_cvtepi32_ps(sums[i][0]) * steps[row + i] * _mm256_loadu_ps(factors + column));
                    _mm256_storeu_ps(to + 8, _mm256_cvtepi32_ps(sums[i][1]) * steps[row + i] * _mm256_loadu_ps(factors + column + 8));
                }
            }
        }
    }
}
