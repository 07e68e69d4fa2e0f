package dev.lanestep.generator;

import com.github.javaparser.ast.CompilationUnit;
import com.github.javaparser.ast.Node;
import com.github.javaparser.ast.expr.Expression;
import com.github.javaparser.ast.expr.MethodCallExpr;
import com.github.javaparser.ast.type.ClassOrInterfaceType;
import com.github.javaparser.ast.type.PrimitiveType;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Derives the step and the two kernels of {@code Int8Codec}, whose vectors are all of ints. */
final class Codec {
  static final String NAME = "Int8Codec";

  private static final String STEP =
      """
      public record Int8CodecStep(boolean packs, int signs) implements Step {
        public long options() { return packs ? Form.OPTION : 0; }
        public boolean writes(int operand) { return operand == (packs ? 0 : 1); }
        public boolean isElementwise() { return false; }
        public Kernel scalar(long form) { return new ScalarInt8Codec(form); }
        public Kernel vector(long form) { return new VectorInt8Codec(form); }
      }
      """;

  private static final String RUN =
      """
      public double run(Step scalars, Adjustments adjustments, Object first, int firstAt,
          Object second, int secondAt, Operand[] state, int stateAt, int length) {
        Int8CodecStep step = (Int8CodecStep) scalars;
        if (step.packs()) {
          pack((int[]) first, firstAt, (int[]) second, secondAt, length, step.signs());
        } else {
          unpack((int[]) first, firstAt, (int[]) second, secondAt, length, step.signs());
        }
        return 0;
      }
      """;

  private static final String IMPORTS =
      "import dev.lanestep.kernel.loop.ScalarHalves; import dev.lanestep.kernel.loop.Lanes.Ints;";

  private static final String CAST = "Ints.TYPE.cast(%s)";

  private static final String ON_SHORTS =
      """
      Ints.SHORTS.cast(Ints.SHORTS.cast(%2$s.reinterpretAsShorts())
          .%1$s(Ints.SHORTS.cast(%3$s.reinterpretAsShorts()))).reinterpretAsInts()
      """;

  private static final Map<String, String> OPERATORS = Map.of("LSHL", "<<", "LSHR", ">>>");

  private Codec() {}

  static List<CompilationUnit> derive(CompilationUnit source) {
    CompilationUnit scalar = kernel("Scalar", source);
    scalar.getImports().removeIf(line -> line.toString().matches("(?s).*(incubator|Lanes).*"));
    scalar
        .findAll(ClassOrInterfaceType.class, type -> type.getNameAsString().equals("IntVector"))
        .forEach(type -> type.replace(PrimitiveType.intType()));
    scalar
        .getType(0)
        .addFieldWithInitializer("int", "LANES", Syntax.expression("1"))
        .setStatic(true)
        .setFinal(true);
    calls(scalar).forEach(call -> call.replace(scalar(call)));
    CompilationUnit vector = kernel("Vector", source);
    calls(vector).forEach(Codec::castVariables);
    calls(vector).forEach(call -> call.replace(vector(call)));
    return List.of(Syntax.file(Classes.HEADER + STEP), scalar, vector);
  }

  private static CompilationUnit kernel(String kind, CompilationUnit source) {
    String members =
        source.getType(0).getMembers().stream()
            .filter(member -> !member.isConstructorDeclaration())
            .map(Node::toString)
            .collect(Collectors.joining());
    String imports = source.getImports().stream().map(Node::toString).collect(Collectors.joining());
    return Syntax.file(
        Classes.HEADER + IMPORTS + imports + Classes.KERNEL.formatted(kind + NAME, members + RUN));
  }

  /** Those on vectors, inner ones first. */
  private static List<MethodCallExpr> calls(CompilationUnit unit) {
    return unit.getType(0).getMethods().stream()
        .filter(method -> method.isStatic())
        .flatMap(method -> Syntax.insideOut(method, MethodCallExpr.class).stream())
        .filter(call -> !isOn("Math", call) && !isOn("Ints.TYPE", call))
        .toList();
  }

  private static Expression scalar(MethodCallExpr call) {
    if (isOn("Halves", call)) {
      return Syntax.expression("Scalar%s", call);
    }
    Object receiver = call.getScope().orElse(call);
    Expression first = call.getArgument(0);
    return switch (call.getNameAsString()) {
      case "and" -> Syntax.expression("(%s & (%s))", receiver, first);
      case "or" -> Syntax.expression("(%s | (%s))", receiver, first);
      case "lanewise" ->
          Syntax.expression(
              "(%s %s (%s))",
              receiver,
              Objects.requireNonNull(OPERATORS.get(first.toString())),
              call.getArgument(1));
      default -> Scalars.scalar(call);
    };
  }

  /** With casts, for the reason that {@link ExactTypes} gives. */
  private static Expression vector(MethodCallExpr call) {
    if (call.getNameAsString().equals("intoArray")) {
      return call.clone();
    }
    return Syntax.expression(
        CAST,
        isOn("Halves", call)
            ? ON_SHORTS.formatted(call.getName(), call.getArgument(0), call.getArgument(1))
            : call);
  }

  /** C2 forgets the class of a vector that is carried from one iteration to the next. */
  private static void castVariables(MethodCallExpr call) {
    List<Expression> vectors =
        isOn("Halves", call) ? List.copyOf(call.getArguments()) : call.getScope().stream().toList();
    vectors.stream()
        .filter(Expression::isNameExpr)
        .forEach(name -> name.replace(Syntax.expression(CAST, name)));
  }

  private static boolean isOn(String type, MethodCallExpr call) {
    return call.getScope().filter(scope -> scope.toString().equals(type)).isPresent();
  }
}
