package dev.lanestep.generator;

import com.github.javaparser.ast.CompilationUnit;
import com.github.javaparser.ast.body.Parameter;
import com.github.javaparser.ast.stmt.BlockStmt;
import com.github.javaparser.ast.stmt.ForStmt;
import com.github.javaparser.ast.stmt.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The classes around a loop. */
final class Classes {
  static final String HEADER =
      "package "
          + Generator.PACKAGE
          + "; import dev.lanestep.kernel.*; import static dev.lanestep.kernel.Form.*;";

  private static final String VECTOR_IMPORTS =
      """
      import static dev.lanestep.kernel.loop.FloatLanes.*;
      import static jdk.incubator.vector.FloatVector.*;
      import dev.lanestep.kernel.loop.Lanes.Ints;
      import java.nio.FloatBuffer;
      import jdk.incubator.vector.*;
      """;

  private static final String STEP =
      """
      public record %1$sStep(%2$s) implements Step {
        public long options() { return %3$s; }
        public boolean writes(int operand) { return %4$s; }
        public boolean isElementwise() { return %5$s; }
        public Kernel scalar(long form) {
          return (form & DOUBLE) == 0 ? new ScalarFloat%1$s(form) : new ScalarDouble%1$s(form);
        }
        public Kernel vector(long form) {
          return (form & DOUBLE) == 0 ? new VectorFloat%1$s(form) : new VectorDouble%1$s(form);
        }
      }
      """;

  static final String KERNEL =
      """
      public final class %1$s extends Kernel {
        public %1$s(long form) { super(form); }
        protected java.lang.invoke.MethodHandles.Lookup lookup() {
          return java.lang.invoke.MethodHandles.lookup();
        }
        %2$s
      }
      """;

  /** Takes the method's name, the loop's name, what comes first, and the rest. */
  private static final String METHOD =
      """
      public double %1$s(Step scalars, Adjustments adjustments, Object first, int firstAt,
          Object second, int secondAt, Operand[] state, int stateAt, int length) throws Throwable {
        %3$s
        float limit = clamps ? (float) adjustments.limit() : 0;
        float rootOfScale = rescales ? (float) adjustments.rootOfScale() : 0;
        %2$sStep step = (%2$sStep) scalars;
        %4$s
      }
      """;

  private static final String ARGUMENTS =
      "(scalars, adjustments, first, firstAt, second, secondAt, state, stateAt, length)";

  /** Tails have a method of their own, which leaves the registers to the vectors. */
  private static final String THEN_TAILS = "return tails == 0 ? 0 : runTails" + ARGUMENTS + ";";

  private Classes() {}

  static CompilationUnit step(LoopSource loop) {
    List<String> components = new ArrayList<>();
    List<String> options = new ArrayList<>(List.of("0"));
    for (Parameter scalar : loop.scalars()) {
      components.add(
          LoopSource.isOfType(scalar, "float") ? "double " + scalar.getName() : scalar.toString());
      if (LoopSource.isOfType(scalar, "boolean")) {
        options.add("(%s ? OPTION << %d : 0)".formatted(scalar.getName(), options.size() - 1));
      }
    }
    // A loop that writes any of its state is taken to write all of it.
    List<String> writes = new ArrayList<>(List.of("false"));
    for (int i = 0; i < loop.operands().size(); i++) {
      if (loop.writes(loop.operands().get(i))) {
        writes.add(i < 2 ? "operand == " + i : "operand >= 2");
      }
    }
    return Syntax.file(
        HEADER
            + STEP.formatted(
                loop.name(),
                String.join(", ", components),
                String.join(" | ", options),
                String.join(" || ", writes),
                loop.isElementwise()));
  }

  static CompilationUnit kernel(LoopSource loop, boolean vector) {
    String name = (vector ? "VectorFloat" : "ScalarFloat") + loop.name();
    return Syntax.file(
        HEADER
            + (vector ? VECTOR_IMPORTS : "")
            + KERNEL.formatted(
                name,
                staticConstants(loop) + (vector ? vectorMethods(loop) : scalarMethods(loop))));
  }

  /** The second method serves a class that could not be specialized, and hides the constants. */
  private static String scalarMethods(LoopSource loop) {
    BlockStmt body = new Access(loop, false).expand(Scalars.derive(Forms.derive(loop)));
    String rest =
        scalars(loop)
            + operands(loop, "")
            + body
            + (loop.run().getType().isVoidType() ? "return 0;" : "");
    return METHOD.formatted(
            "run",
            loop.name(),
            "if (form == ANY_FORM) { return runAnyForm" + ARGUMENTS + "; }",
            rest)
        + METHOD.formatted(
            "runAnyForm", loop.name(), "long form = super.form;" + constants(loop), rest);
  }

  private static String vectorMethods(LoopSource loop) {
    Access access = new Access(loop, true);
    if (loop.isOnPatches()) {
      String rest = scalars(loop) + operands(loop, "") + access.expand(loop.body());
      return METHOD.formatted("run", loop.name(), "", rest + "return 0;");
    }
    BlockStmt body = Forms.derive(loop);
    String open =
        scalars(loop)
            + Templates.OPEN_ROWS
            + operands(loop, Templates.OPEN_OTHER_KINDS)
            + Templates.OPEN_BFLOAT16;
    ForStmt each = LoopSource.elementwise(body).orElse(null);
    if (each == null) {
      return METHOD.formatted(
          "run", loop.name(), "", open + Templates.NO_BFLOAT16 + access.expand(body));
    }
    each.remove();
    open +=
        access.expand(body).getStatements().stream()
            .map(Statement::toString)
            .collect(Collectors.joining());
    String enter =
        loop.operands().stream()
            .map(operand -> Templates.ENTER.replace("$", operand.getNameAsString()))
            .collect(Collectors.joining());
    Statement lanes = access.expand(each.getBody().clone());
    String vectors =
        "if (!folded || shift == 0) %s else %s"
            .formatted(
                Templates.VECTORS.formatted(lanes, true, "!folded"),
                Templates.VECTORS.formatted(lanes, false, true));
    String tail = Templates.TAIL.formatted(access.expand(Scalars.derive(each.getBody().clone())));
    return METHOD.formatted(
            "run",
            loop.name(),
            "",
            open + Templates.STRETCHES.formatted(enter, vectors) + THEN_TAILS)
        + METHOD.formatted(
            "runTails",
            loop.name(),
            "",
            open + Templates.STRETCHES.formatted(enter, tail) + "return 0;");
  }

  /**
   * Were they local, the JIT would not know them on entering in mid-loop, and compile every form.
   */
  private static String staticConstants(LoopSource loop) {
    return Syntax.block(
            "long form = fixedForm(java.lang.invoke.MethodHandles.lookup());" + constants(loop))
        .getStatements()
        .stream()
        .map(constant -> "private static final " + constant)
        .collect(Collectors.joining());
  }

  private static String constants(LoopSource loop) {
    StringBuilder constants = new StringBuilder(Templates.CONSTANTS);
    int options = 0;
    for (Parameter scalar : loop.scalars()) {
      if (LoopSource.isOfType(scalar, "boolean")) {
        constants.append("%s = (form & OPTION << %d) != 0;".formatted(scalar, options++));
      }
    }
    String before = "0";
    for (Parameter operand : loop.operands()) {
      constants.append(
          Templates.OPERAND_CONSTANTS
              .formatted(LoopSource.presence(operand), before)
              .replace("$", operand.getNameAsString()));
      before += " + (%s ? 1 : 0)".formatted(LoopSource.presence(operand));
    }
    return constants.toString();
  }

  private static String scalars(LoopSource loop) {
    return loop.scalars().stream()
        .filter(scalar -> !LoopSource.isOfType(scalar, "boolean"))
        .map(scalar -> "%s = (%s) step.%s();".formatted(scalar, scalar.getType(), scalar.getName()))
        .collect(Collectors.joining());
  }

  private static String operands(LoopSource loop, String otherKinds) {
    StringBuilder locals = new StringBuilder();
    for (int i = 0; i < loop.operands().size(); i++) {
      Parameter operand = loop.operands().get(i);
      String base = i == 0 ? "first" : i == 1 ? "second" : "state[$Place - 2].base";
      String at =
          i < 2
              ? base + "At"
              : "((form & STATE_OFFSETS) == 0 ? 0 : state[$Place - 2].start) + stateAt";
      String open = Templates.OPEN.formatted(LoopSource.presence(operand), base, at) + otherKinds;
      locals.append(open.replace("$", operand.getNameAsString()));
    }
    return locals.toString();
  }
}
