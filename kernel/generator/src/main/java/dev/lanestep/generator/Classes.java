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
  private static final String HEADER =
      "package "
          + Generator.PACKAGE
          + "; import dev.lanestep.kernel.*; import static dev.lanestep.kernel.Form.*;";

  private static final String VECTOR_IMPORTS =
      """
      import static dev.lanestep.kernel.loop.FloatLanes.*;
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

  private static final String KERNEL =
      """
      public final class %1$s extends Kernel {
        private static final long FIXED_FORM = fixedForm(java.lang.invoke.MethodHandles.lookup());
        public %1$s(long form) { super(form); }
        protected java.lang.invoke.MethodHandles.Lookup lookup() {
          return java.lang.invoke.MethodHandles.lookup();
        }
        public double run(Step scalars, Adjustments adjustments, Object first, int firstAt,
            Object second, int secondAt, Operand[] state, int stateAt, int length) throws Throwable {
          long form = FIXED_FORM == ANY_FORM ? this.form : FIXED_FORM;
          boolean yields = (form & YIELDS) != 0, zeroes = (form & ZEROES) != 0;
          boolean flushes = (form & FLUSHES) != 0;
          boolean clamps = (form & CLAMPS) != 0, rescales = (form & RESCALES) != 0;
          float limit = clamps ? (float) adjustments.limit() : 0;
          float rootOfScale = rescales ? (float) adjustments.rootOfScale() : 0;
          %2$sStep step = (%2$sStep) scalars;
          int place = 0;
          %3$s
        }
      }
      """;

  private Classes() {}

  static CompilationUnit step(Loop loop) {
    List<String> components = new ArrayList<>();
    List<String> options = new ArrayList<>(List.of("0"));
    for (Parameter scalar : loop.scalars()) {
      components.add(
          Loop.isOfType(scalar, "float") ? "double " + scalar.getName() : scalar.toString());
      if (Loop.isOfType(scalar, "boolean")) {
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
                loop.run().getType().isVoidType()));
  }

  static CompilationUnit kernel(Loop loop, boolean vector) {
    String name = (vector ? "VectorFloat" : "ScalarFloat") + loop.name();
    String statements =
        scalars(loop)
            + operands(loop, vector)
            + (vector ? Templates.OPEN_BFLOAT16 : "")
            + body(loop, vector);
    return Syntax.file(
        HEADER + (vector ? VECTOR_IMPORTS : "") + KERNEL.formatted(name, loop.name(), statements));
  }

  private static String scalars(Loop loop) {
    StringBuilder locals = new StringBuilder();
    int options = 0;
    for (Parameter scalar : loop.scalars()) {
      locals.append(
          Loop.isOfType(scalar, "boolean")
              ? "%s = (form & OPTION << %d) != 0;".formatted(scalar, options++)
              : "%s = (%s) step.%s();".formatted(scalar, scalar.getType(), scalar.getName()));
    }
    return locals.toString();
  }

  private static String operands(Loop loop, boolean vector) {
    StringBuilder locals = new StringBuilder();
    for (int i = 0; i < loop.operands().size(); i++) {
      Parameter operand = loop.operands().get(i);
      String base = i == 0 ? "first" : i == 1 ? "second" : "state[$Place - 2].base";
      String at = i < 2 ? base + "At" : "state[$Place - 2].start + stateAt";
      String open = Templates.OPEN.formatted(Loop.presence(operand), base, at);
      locals.append(
          (vector ? open + Templates.OPEN_OTHER_KINDS : open)
              .replace("$", operand.getNameAsString()));
    }
    return locals.toString();
  }

  private static String body(Loop loop, boolean vector) {
    Access access = new Access(loop, vector);
    BlockStmt body = Forms.derive(loop);
    String end = loop.run().getType().isVoidType() ? "return 0;" : "";
    ForStmt each = Loop.elementwise(body).orElse(null);
    if (!vector) {
      return access.expand(Scalars.derive(body)) + end;
    } else if (each == null) {
      return Templates.NO_BFLOAT16 + access.expand(body);
    }
    each.remove();
    Statement lanes = each.getBody();
    String loops =
        Templates.ELEMENTWISE.formatted(
            forEachOperand(loop, Templates.ENTER_ROW),
            access.expand(lanes.clone()),
            access.expand(Scalars.derive(lanes.clone())),
            forEachOperand(loop, Templates.LEAVE_ROW));
    return access.expand(body).addStatement(Syntax.block(loops)) + end;
  }

  private static String forEachOperand(Loop loop, String template) {
    return loop.operands().stream()
        .map(operand -> template.replace("$", operand.getNameAsString()))
        .collect(Collectors.joining());
  }
}
