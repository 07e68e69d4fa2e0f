package dev.lanestep.generator;

import com.github.javaparser.ast.CompilationUnit;
import com.github.javaparser.ast.expr.Expression;
import com.github.javaparser.ast.expr.MethodCallExpr;
import java.util.Set;

/**
 * Casts each vector, as it is made, to its class, which is a constant. C2 on JDK 17 would otherwise
 * guess it from profiles that all vector code in the JVM shares, and allocate the vectors whenever
 * those mislead it.
 */
final class ExactTypes {
  /** The operations that make a vector. */
  private static final Set<String> MAKERS =
      Set.of(
          "fromArray",
          "zero",
          "broadcast",
          "add",
          "sub",
          "mul",
          "div",
          "neg",
          "abs",
          "sqrt",
          "min",
          "max",
          "blend",
          "and",
          "or",
          "lanewise",
          "reinterpretAsFloats",
          "reinterpretAsInts");

  /** What the vectors of ints in {@link Templates} start from. */
  private static final Set<String> INTS = Set.of("IntVector", "word", "high", "low", "noise");

  private ExactTypes() {}

  static CompilationUnit derive(CompilationUnit unit) {
    // Outer calls come first, while their receivers still show what they start from.
    for (MethodCallExpr call : unit.findAll(MethodCallExpr.class)) {
      String name = call.getNameAsString();
      if (MAKERS.contains(name)
          && call.getScope().filter(scope -> scope.toString().equals("Math")).isEmpty()) {
        boolean ints =
            name.equals("reinterpretAsInts")
                || (isInts(call) && !name.equals("reinterpretAsFloats"));
        MethodCallExpr cast =
            new MethodCallExpr(Syntax.expression(ints ? "Ints.TYPE" : "TYPE"), "cast");
        call.replace(cast);
        cast.addArgument(call);
      }
    }
    return unit;
  }

  private static boolean isInts(Expression vector) {
    if (vector.isMethodCallExpr()) {
      return vector.asMethodCallExpr().getScope().filter(ExactTypes::isInts).isPresent();
    } else if (vector.isEnclosedExpr()) {
      return isInts(vector.asEnclosedExpr().getInner());
    } else if (vector.isConditionalExpr()) {
      return isInts(vector.asConditionalExpr().getThenExpr());
    }
    return INTS.contains(vector.toString());
  }
}
