package dev.lanestep.minimize;

import java.util.Arrays;
import java.util.function.IntFunction;

/** A number with its gradient, so that a test problem is only its formula. */
final class Dual {
  private static final double[] CONSTANT = {};

  final double value;

  /** Zeros may be left off the end. */
  final double[] gradient;

  private Dual(double value, double[] gradient) {
    this.value = value;
    this.gradient = gradient;
  }

  static Dual of(double constant) {
    return new Dual(constant, CONSTANT);
  }

  static Dual[] variables(double[] x) {
    Dual[] variables = new Dual[x.length];
    for (int i = 0; i < x.length; i++) {
      variables[i] = new Dual(x[i], new double[i + 1]);
      variables[i].gradient[i] = 1;
    }
    return variables;
  }

  /** From {@code first} to {@code last}, both included. */
  static Dual sum(int first, int last, IntFunction<Dual> term) {
    Dual sum = of(0);
    for (int i = first; i <= last; i++) {
      sum = sum.add(term.apply(i));
    }
    return sum;
  }

  private Dual chain(double result, double slope, Dual other, double otherSlope) {
    double[] sum = new double[Math.max(gradient.length, other.gradient.length)];
    Arrays.setAll(sum, i -> slope * component(i) + otherSlope * other.component(i));
    return new Dual(result, sum);
  }

  private Dual chain(double result, double slope) {
    return chain(result, slope, of(0), 0);
  }

  double component(int i) {
    return i < gradient.length ? gradient[i] : 0;
  }

  Dual add(Dual other) {
    return chain(value + other.value, 1, other, 1);
  }

  Dual add(double constant) {
    return new Dual(value + constant, gradient);
  }

  Dual sub(Dual other) {
    return chain(value - other.value, 1, other, -1);
  }

  Dual mul(Dual other) {
    return chain(value * other.value, other.value, other, value);
  }

  Dual mul(double constant) {
    return chain(value * constant, constant);
  }

  Dual div(Dual other) {
    double quotient = value / other.value;
    return chain(quotient, 1 / other.value, other, -quotient / other.value);
  }

  Dual square() {
    return mul(this);
  }

  Dual pow(double power) {
    return chain(StrictMath.pow(value, power), power * StrictMath.pow(value, power - 1));
  }

  Dual exp() {
    return chain(StrictMath.exp(value), StrictMath.exp(value));
  }

  /** Of the magnitude. */
  Dual log() {
    return chain(StrictMath.log(Math.abs(value)), 1 / value);
  }

  Dual sin() {
    return chain(StrictMath.sin(value), StrictMath.cos(value));
  }

  Dual cos() {
    return chain(StrictMath.cos(value), -StrictMath.sin(value));
  }

  Dual atan() {
    return chain(StrictMath.atan(value), 1 / (1 + value * value));
  }
}
