package dev.lanestep.minimize;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;

/**
 * Evaluates the problems for {@code tests/scipy/record.py}, over standard input and output, so that
 * both solvers see the same bits. With a seed as its argument it serves random ones.
 */
final class ProblemPipe {
  private ProblemPipe() {}

  public static void main(String[] args) throws IOException {
    var in = new DataInputStream(new BufferedInputStream(System.in));
    var out = new DataOutputStream(new BufferedOutputStream(System.out));
    List<Problem> problems =
        args.length == 0 ? Problems.suite() : Problems.random(Long.parseLong(args[0]));
    for (Problem problem : problems) {
      Result ours = problem.solve();
      String line = "%s,%s,%s,%s,%s\n";
      int length = problem.start().length;
      out.writeBytes(
          line.formatted(problem.name(), length, ours.evaluations(), ours.value(), ours.reason()));
      write(out, problem.start(), problem.lower(), problem.upper(), problem.penalties());
      while (in.readBoolean()) {
        double[] x = new double[length];
        for (int i = 0; i < length; i++) {
          x[i] = in.readDouble();
        }
        double[] gradient = new double[length];
        write(out, new double[] {problem.function().evaluate(x, gradient)}, gradient);
      }
    }
  }

  private static void write(DataOutputStream out, double[]... vectors) throws IOException {
    for (double[] vector : vectors) {
      for (double element : vector) {
        out.writeDouble(element);
      }
    }
    out.flush();
  }
}
