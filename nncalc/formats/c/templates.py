"""The fixed parts of the C export. `$f` ends the name of a function from <math.h>."""

from string import Template

MARK = "Written by nncalc"

HEADER = Template(f"""\
/* {MARK}. To change it, change the network and convert it again.$about */
#ifndef ${{NAME}}_NNCALC_H
#define ${{NAME}}_NNCALC_H

#ifdef __cplusplus
extern "C" {{
#endif

#define ${{NAME}}_INPUTS $input_count /* $inputs */
#define ${{NAME}}_OUTPUTS $output_count /* $outputs */

/* Fires one vector. It keeps no state, so any number of threads may call it, and `out` may be
 * `in`. Its values take $stack bytes of stack. Link with -lm. */
void ${{name}}_fire(const $real *in, $real *out);

#ifdef __cplusplus
}}
#endif

#endif
""")

TOP = Template(f"""\
/* {MARK}. Built with -DNNCALC_MAIN it is a program that fires the rows on stdin. */
#include "$header"

#include <math.h>

#if defined __cplusplus && !defined restrict
#define restrict __restrict
#endif

typedef $real real;
""")

# Adding four sources at a time to a multiple of four neurons is a loop that compilers vectorise
# at -O2, with no leave to reorder the arithmetic.
HELPERS = {
    "weigh": Template("""\
/* A layer's sums. The weights have a row for each source, and n columns. */
static void weigh(int sources, int n, const real *restrict weights, const real *restrict bias,
                  const real *restrict in, real *restrict sum)
{
    const int most = n & ~3; /* a multiple of 4, which compilers vectorise */
    const real *w = weights;
    int i = 0;
    for (int j = 0; j < most; j++)
        sum[j] = bias[j];
    for (; i < (sources & ~3); i += 4, w += 4 * n)
        for (int j = 0; j < most; j++)
            sum[j] += (w[j] * in[i] + w[j + n] * in[i + 1])
                + (w[j + 2 * n] * in[i + 2] + w[j + 3 * n] * in[i + 3]);
    for (; i < sources; i++, w += n)
        for (int j = 0; j < most; j++)
            sum[j] += w[j] * in[i];
    for (int j = most; j < n; j++) {
        real total = bias[j];
        for (i = 0, w = weights; i < (sources & ~3); i += 4, w += 4 * n)
            total += (w[j] * in[i] + w[j + n] * in[i + 1])
                + (w[j + 2 * n] * in[i + 2] + w[j + 3 * n] * in[i + 3]);
        for (; i < sources; i++, w += n)
            total += w[j] * in[i];
        sum[j] = total;
    }
}
"""),
    "weigh_and_measure": Template("""\
/* A layer's sums, and the size of each: the sum of its terms without their signs. */
static void weigh_and_measure(int sources, int n, const real *restrict weights,
                              const real *restrict bias, const real *restrict in,
                              real *restrict sum, real *restrict size)
{
    const int most = n & ~3; /* a multiple of 4, which compilers vectorise */
    const real *w = weights;
    for (int j = 0; j < n; j++) {
        sum[j] = bias[j];
        size[j] = fabs$f(bias[j]);
    }
    for (int i = 0; i < (sources & ~3); i += 4, w += 4 * n)
        for (int j = 0; j < most; j++) {
            const real a = w[j] * in[i], b = w[j + n] * in[i + 1];
            const real c = w[j + 2 * n] * in[i + 2], d = w[j + 3 * n] * in[i + 3];
            sum[j] += (a + b) + (c + d);
            size[j] += (fabs$f(a) + fabs$f(b)) + (fabs$f(c) + fabs$f(d));
        }
    for (int j = sources & 3 ? 0 : most; j < n; j++) { /* the terms that are left */
        real total = 0, total_size = 0;
        for (int i = j < most ? sources & ~3 : 0; i < sources; i++) {
            const real term = weights[i * n + j] * in[i];
            total += term;
            total_size += fabs$f(term);
        }
        sum[j] += total;
        size[j] += total_size;
    }
}
"""),
    "softmax": Template("""\
static void softmax(int count, real *x)
{
    real largest = x[0], total = 0;
    for (int i = 1; i < count; i++)
        largest = x[i] > largest ? x[i] : largest;
    for (int i = 0; i < count; i++)
        total += x[i] = exp$f(x[i] - largest);
    for (int i = 0; i < count; i++)
        x[i] /= total;
}
"""),
    "log_softmax": Template("""\
static void log_softmax(int count, real *x)
{
    real largest = x[0], total = 0;
    for (int i = 1; i < count; i++)
        largest = x[i] > largest ? x[i] : largest;
    for (int i = 0; i < count; i++)
        total += exp$f(x[i] -= largest);
    total = log$f(total);
    for (int i = 0; i < count; i++)
        x[i] -= total;
}
"""),
}

FOLLOW = Template("""\
struct neuron { int links; int activation; real bias; };
struct link { int source; real weight; };

/* Fires neurons that belong to no layer, each from its own share of the links. */
static void follow(int count, const struct neuron *neuron, const struct link *link,
                   const real *value, real *out)
{
    for (; count > 0; count--, neuron++, out++) {
        real sum = neuron->bias, size = fabs$f(sum);
        for (int i = 0; i < neuron->links; i++, link++) {
            const real term = link->weight * value[link->source];
            sum += term;
            size += fabs$f(term);
        }
        switch (neuron->activation) {
$cases
        }
        (void)size;
    }
}
""")

MAIN = Template(r"""
#ifdef NNCALC_MAIN
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static void fail(long line, const char *message)
{
    fprintf(stderr, "<stdin>:%ld: %s\n", line, message);
    exit(2);
}

/* Reads the next row, past blank lines and # comments. Gives 0 at the end of the input. */
static int read_row(real *row, long *line)
{
    int count = 0, c = 0;
    while (count == 0 && c != EOF) {
        ++*line;
        for (c = getchar(); c != '\n' && c != EOF;) {
            char word[512], *end = word, *stop;
            if (c == '#')
                while (c != '\n' && c != EOF)
                    c = getchar();
            else if (isspace(c))
                c = getchar();
            for (; c != EOF && !isspace(c) && c != '#' && end < word + 511; c = getchar())
                *end++ = (char)c;
            if (end == word)
                continue;
            *end = '\0';
            if (count == ${NAME}_INPUTS)
                fail(*line, "too many values; a row has $input_count");
            row[count] = $parse(word, &stop);
            if (stop != end || end == word + 511 || !isfinite(row[count]))
                fail(*line, "expected finite numbers with spaces between them");
            count++;
        }
    }
    if (count > 0 && count < ${NAME}_INPUTS)
        fail(*line, "too few values; a row has $input_count");
    return count;
}

int main(void)
{
    real in[${NAME}_INPUTS + 1] = {0}, out[${NAME}_OUTPUTS];
    long line = 0;
    /* A network with no inputs fires once. */
    while (${NAME}_INPUTS ? read_row(in, &line) : !line++) {
        ${name}_fire(in, out);
        for (int i = 0; i < ${NAME}_OUTPUTS; i++)
            printf(i ? " %.${digits}g" : "%.${digits}g", (double)out[i] + 0.0);
        putchar('\n');
    }
    return fflush(stdout) || ferror(stdout) || ferror(stdin) ? 2 : 0;
}
#endif
""")
