package dev.lanestep.bench.contender;

import dev.lanestep.bench.scenario.Algorithm;

/**
 * The rules as one would write them by hand for C2 to auto-vectorize: one index for all arrays, no
 * branches, constants folded, one root and one division.
 */
final class PlainLoops {
  private static final float RATE = (float) Algorithm.RATE;
  private static final float EPSILON = (float) Algorithm.EPSILON;

  private PlainLoops() {}

  static void sgd(float[] p, float[] g, int from, int to, float scale) {
    float rate = RATE * scale;
    for (int i = from; i < to; i++) {
      p[i] -= rate * g[i];
    }
  }

  static void momentum(float[] p, float[] g, float[] b, int from, int to, float scale) {
    for (int i = from; i < to; i++) {
      float next = (float) Algorithm.MU * b[i] + scale * g[i];
      b[i] = next;
      p[i] -= RATE * next;
    }
  }

  static void adaGrad(float[] p, float[] g, float[] s, int from, int to, float scale) {
    for (int i = from; i < to; i++) {
      float x = scale * g[i];
      float sum = s[i] + x * x;
      s[i] = sum;
      p[i] -= RATE * x / ((float) Math.sqrt(sum) + (float) Algorithm.ADAGRAD_EPSILON);
    }
  }

  static void rmsProp(float[] p, float[] g, float[] v, int from, int to, float scale) {
    float gain = (float) (1 - Algorithm.RHO) * scale * scale;
    float rate = RATE * scale;
    for (int i = from; i < to; i++) {
      float x = g[i];
      float square = (float) Algorithm.RHO * v[i] + gain * x * x;
      v[i] = square;
      p[i] -= rate * x / ((float) Math.sqrt(square) + EPSILON);
    }
  }

  /** Takes the rate and epsilon with the bias corrections folded in. */
  static void adam(
      float[] p,
      float[] g,
      float[] m,
      float[] v,
      int from,
      int to,
      float scale,
      float shrink,
      float rate,
      float epsilon) {
    float gain1 = (float) (1 - Algorithm.BETA1) * scale;
    float gain2 = (float) (1 - Algorithm.BETA2) * scale * scale;
    for (int i = from; i < to; i++) {
      float x = g[i];
      float mean = (float) Algorithm.BETA1 * m[i] + gain1 * x;
      float square = (float) Algorithm.BETA2 * v[i] + gain2 * x * x;
      m[i] = mean;
      v[i] = square;
      p[i] = shrink * p[i] - rate * mean / ((float) Math.sqrt(square) + epsilon);
    }
  }

  /** Takes both rates and epsilon with the corrections folded in. */
  static void nadam(
      float[] p,
      float[] g,
      float[] m,
      float[] v,
      int from,
      int to,
      float scale,
      float meanRate,
      float gradientRate,
      float epsilon) {
    float gain1 = (float) (1 - Algorithm.BETA1) * scale;
    float gain2 = (float) (1 - Algorithm.BETA2) * scale * scale;
    for (int i = from; i < to; i++) {
      float x = g[i];
      float mean = (float) Algorithm.BETA1 * m[i] + gain1 * x;
      float square = (float) Algorithm.BETA2 * v[i] + gain2 * x * x;
      m[i] = mean;
      v[i] = square;
      p[i] -= (meanRate * mean + gradientRate * x) / ((float) Math.sqrt(square) + epsilon);
    }
  }

  /** RAdam's first steps, which keep the squares without using them. */
  static void unrectified(
      float[] p, float[] g, float[] m, float[] v, int from, int to, float scale, float rate) {
    adam(p, g, m, v, from, to, scale, 1, 0, 1);
    for (int i = from; i < to; i++) {
      p[i] -= rate * m[i];
    }
  }

  static void adaMax(
      float[] p, float[] g, float[] m, float[] u, int from, int to, float scale, float rate) {
    float gain = (float) (1 - Algorithm.BETA1) * scale;
    for (int i = from; i < to; i++) {
      float x = g[i];
      float mean = (float) Algorithm.BETA1 * m[i] + gain * x;
      float peak = Math.max((float) Algorithm.BETA2 * u[i], Math.abs(scale * x) + EPSILON);
      m[i] = mean;
      u[i] = peak;
      p[i] -= rate * mean / peak;
    }
  }

  static void adaDelta(float[] p, float[] g, float[] v, float[] a, int from, int to, float scale) {
    float decay = (float) Algorithm.ADADELTA_DECAY;
    float epsilon = (float) Algorithm.ADADELTA_EPSILON;
    for (int i = from; i < to; i++) {
      float x = scale * g[i];
      float square = decay * v[i] + (1 - decay) * x * x;
      float before = a[i];
      float move = x * (float) Math.sqrt((before + epsilon) / (square + epsilon));
      v[i] = square;
      a[i] = decay * before + (1 - decay) * move * move;
      p[i] -= RATE * move;
    }
  }

  /** Takes the rate and epsilon with the correction folded in, and the step's share. */
  static void scheduleFree(
      float[] p,
      float[] g,
      float[] v,
      float[] z,
      int from,
      int to,
      float scale,
      float rate,
      float epsilon,
      float share) {
    float gain = (float) (1 - Algorithm.BETA2) * scale * scale;
    float following = 1 - (float) Algorithm.BETA1 * (1 - share);
    for (int i = from; i < to; i++) {
      float x = g[i];
      float square = (float) Algorithm.BETA2 * v[i] + gain * x * x;
      float move = rate * x / ((float) Math.sqrt(square) + epsilon);
      float iterate = z[i];
      float weight = p[i];
      v[i] = square;
      z[i] = iterate - move;
      p[i] = weight - (share * (weight - iterate) + following * move);
    }
  }

  /** Takes the sign by scaling and clamping, as C2 on JDK 17 does not vectorize Math.signum. */
  static void lion(float[] p, float[] g, float[] m, int from, int to, float scale) {
    float gain1 = (float) (1 - Algorithm.BETA1) * scale;
    float gain2 = (float) (1 - Algorithm.LION_BETA2) * scale;
    for (int i = from; i < to; i++) {
      float x = g[i];
      float mean = m[i];
      float blend = (float) Algorithm.BETA1 * mean + gain1 * x;
      m[i] = (float) Algorithm.LION_BETA2 * mean + gain2 * x;
      p[i] -= Math.min(Math.max(blend * Float.MAX_VALUE, -RATE), RATE);
    }
  }

  /** Four sums, as C2 does not reorder one; call it on blocks, as they are floats. */
  static double sumSquares(float[] g, int from, int to) {
    float a = 0;
    float b = 0;
    float c = 0;
    float d = 0;
    int i = from;
    for (; i < to - 3; i += 4) {
      a += g[i] * g[i];
      b += g[i + 1] * g[i + 1];
      c += g[i + 2] * g[i + 2];
      d += g[i + 3] * g[i + 3];
    }
    for (; i < to; i++) {
      a += g[i] * g[i];
    }
    return (a + b) + (c + d);
  }

  /** As {@link VectorLoops#blend}. */
  static void blend(float[] x, float[] y) {
    for (int i = 0; i < x.length; i++) {
      y[i] = y[i] * 0.5f + x[i];
    }
  }

  /** {@code a += g}: accumulation, and the ceiling of a rule without state. */
  static void add(float[] g, float[] a, int from, int to) {
    for (int i = from; i < to; i++) {
      a[i] += g[i];
    }
  }

  /** The ceiling of a rule with one array of state. */
  static void add(float[] g, float[] a, float[] b, int from, int to) {
    for (int i = from; i < to; i++) {
      float x = g[i];
      a[i] += x;
      b[i] += x;
    }
  }

  /** The ceiling of a rule with two. */
  static void add(float[] g, float[] a, float[] b, float[] c, int from, int to) {
    for (int i = from; i < to; i++) {
      float x = g[i];
      a[i] += x;
      b[i] += x;
      c[i] += x;
    }
  }
}
