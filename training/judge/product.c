// A matrix product in 16-bit integers, which x86 processors do faster than one in floats.
// Rows and columns are scaled to the length LENGTH, so no dot product can overflow 32 bits.
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define LENGTH 32000.0f

// A tile of ROWS rows by VECTORS vectors of sums stays in registers.
#define ROWS 6
#ifdef __AVX512VNNI__
#define LANES 16
#define VECTORS 4
#define ADD_PRODUCTS(sum, pair, weights) __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(pair), "v"(weights))
#else
#define LANES 8
#define VECTORS 2
#define ADD_PRODUCTS(sum, pair, weights)                            \
    sum += (ints)_mm256_madd_epi16((__m256i)pair, (__m256i)weights); \
    __asm__("" : "+x"(sum))
#endif

typedef int32_t ints __attribute__((vector_size(4 * LANES), aligned(4)));
typedef float floats __attribute__((vector_size(4 * LANES), aligned(4)));

// panel_width is how many columns fast.py packs together.
int panel_width(void) { return LANES * VECTORS; }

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

// product sets out (m by n) to x (m by k) times a matrix that fast.py has packed, plus a bias.
void product(float *out, const float *x, const int16_t *packed, const float *factors, const float *bias, int m, int k, int n) {
    int16_t codes[ROWS * 16 * k];
    float steps[ROWS * 16];
    for (int first = 0; first < m; first += ROWS * 16) {
        int rows = m - first < ROWS * 16 ? m - first : ROWS * 16;
        for (int i = 0; i < rows; i++) steps[i] = quantize(codes + i * k, x + (long)(first + i) * k, k);
        for (int column = 0; column < n; column += LANES * VECTORS) {
            for (int row = 0; row < rows; row += ROWS) {
                const ints *weights = (const ints *)(packed + column * k);
                const int32_t *pairs = (const int32_t *)(codes + row * k);
                ints sums[ROWS][VECTORS] = {0};
                for (int p = 0; p < k / 2; p++, weights += VECTORS) {
#pragma GCC unroll 6
                    for (int i = 0; i < ROWS; i++) {
                        ints pair = (ints){0} + pairs[i * (k / 2) + p];
#pragma GCC unroll 4
                        for (int v = 0; v < VECTORS; v++) {
                            ADD_PRODUCTS(sums[i][v], pair, weights[v]);
                        }
                    }
                }
#pragma GCC unroll 6
                for (int i = 0; i < ROWS; i++) {
                    if (row + i >= rows) break;
                    floats *to = (floats *)(out + (long)(first + row + i) * n + column);
#pragma GCC unroll 4
                    for (int v = 0; v < VECTORS; v++) {
                        floats scale = ((const floats *)(factors + column))[v] * steps[row + i];
                        to[v] = __builtin_convertvector(sums[i][v], floats) * scale + ((const floats *)(bias + column))[v];
                    }
                }
            }
        }
    }
}
