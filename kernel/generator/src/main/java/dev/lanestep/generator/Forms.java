package dev.lanestep.generator;

import com.github.javaparser.ast.expr.Expression;
import com.github.javaparser.ast.expr.MethodCallExpr;
import com.github.javaparser.ast.stmt.BlockStmt;
import java.util.List;

/** Adds to a loop what the flags of a form ask for, as vector code under conditions. */
final class Forms {
  /** Adjusts the gradient {@code %1$s}. Neither way of clamping loses a NaN. */
  static final String ADJUST =
      """
      if (clamps) {
        %1$s = HAS_MASKS
            ? %1$s.blend(limit, %1$s.compare(VectorOperators.GT, limit)).blend(-limit, %1$s.lt(-limit))
            : %1$s.min(limit).max(-limit);
      }
      if (rescales) {
        %1$s = %1$s.mul(rootOfScale).mul(rootOfScale);
      }
      """;

  /**
   * Zeroes the value {@code %1$s} of the operand {@code %2$s}, if that is state and the value is
   * tiny. Without masks, any shortfall is scaled past -1, so that the factor is 0 or 1.
   */
  static final String FLUSH =
      """
      if (flushes && %2$sPlace >= 2) {
        %1$s = HAS_MASKS
            ? %1$s.blend(0f, %1$s.abs().lt(%2$sThreshold))
            : %1$s.abs().sub(%2$sThreshold).mul(Float.MAX_VALUE).mul(Float.MAX_VALUE)
                .add(1f).max(0f).min(1f).mul(%1$s).add(0f);
      }
      """;

  /** A negated gradient is cleared to positive zeros too. */
  private static final String ZERO =
      "if (zeroes) { FloatVector.broadcast(SPECIES, gradientsSign == 0 ? 0f : -0f).intoArray(gradients, i); }";

  private Forms() {}

  static BlockStmt derive(LoopSource loop) {
    BlockStmt body = loop.body();
    List<MethodCallExpr> updates =
        body.findAll(MethodCallExpr.class, call -> LoopSource.isStore(call, "weights"));
    for (MethodCallExpr store : updates) {
      Expression stored = store.getScope().orElseThrow();
      if (!(stored instanceof MethodCallExpr sub && sub.getNameAsString().equals("sub"))) {
        throw Syntax.refusal(store, "weights are stored as something.sub(update)");
      }
      store.setScope(Syntax.expression("(yields ? %s : %s)", sub.getArgument(0), sub));
    }
    if (loop.isOperand("gradients")) {
      LoopSource.elementwise(body)
          .ifPresent(each -> each.getBody().asBlockStmt().addStatement(Syntax.block(ZERO)));
    }
    return body;
  }
}
