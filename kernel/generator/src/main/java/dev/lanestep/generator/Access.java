package dev.lanestep.generator;

import com.github.javaparser.ast.Node;
import com.github.javaparser.ast.expr.ArrayAccessExpr;
import com.github.javaparser.ast.expr.AssignExpr;
import com.github.javaparser.ast.expr.ConditionalExpr;
import com.github.javaparser.ast.expr.Expression;
import com.github.javaparser.ast.expr.MethodCallExpr;
import com.github.javaparser.ast.expr.NameExpr;

/** Replaces a loop's loads and stores with the {@link Templates} for any kind of operand. */
final class Access {
  private final LoopSource loop;
  private final boolean anyKind;
  private int values;

  /** Unless {@code anyKind} is set, every operand is an array. */
  Access(LoopSource loop, boolean anyKind) {
    this.loop = loop;
    this.anyKind = anyKind;
  }

  <N extends Node> N expand(N code) {
    if (loop.isOnPatches()) {
      return addOffsets(code);
    }
    for (Expression node : Syntax.insideOut(code, Expression.class)) {
      if (node instanceof MethodCallExpr call && call.getNameAsString().equals("fromArray")) {
        load(call, true, call.getArgument(1), call.getArgument(2));
      } else if (node instanceof MethodCallExpr call
          && call.getNameAsString().equals("intoArray")) {
        store(call, true, call.getArgument(0), call.getArgument(1), call.getScope().orElseThrow());
      } else if (node instanceof ArrayAccessExpr element
          && loop.isOperand(element.getName())
          && !isTarget(element)) {
        load(element, false, element.getName(), element.getIndex());
      } else if (node instanceof AssignExpr assignment
          && assignment.getTarget() instanceof ArrayAccessExpr element) {
        if (assignment.getOperator() != AssignExpr.Operator.ASSIGN) {
          throw Syntax.refusal(node, "an element is stored with a plain =");
        }
        store(node, false, element.getName(), element.getIndex(), assignment.getValue());
      }
    }
    return code;
  }

  /** All that plain arrays need. Wherever an operand is named, an index comes next. */
  private <N extends Node> N addOffsets(N code) {
    for (NameExpr operand : code.findAll(NameExpr.class, loop::isOperand)) {
      Node access = operand.getParentNode().orElseThrow();
      Expression index =
          access instanceof MethodCallExpr call
              ? call.getArguments().getLast().orElseThrow()
              : ((ArrayAccessExpr) access).getIndex();
      index.replace(Syntax.expression("%sAt + (%s)", operand, index));
    }
    return code;
  }

  @SuppressWarnings("ReferenceEquality") // An equal node may stand on the other side.
  private static boolean isTarget(Expression element) {
    return element.getParentNode().orElseThrow() instanceof AssignExpr assignment
        && assignment.getTarget() == element;
  }

  private void load(Expression load, boolean vector, Expression operand, Expression index) {
    if (load.findAncestor(ConditionalExpr.class::isInstance, Expression.class).isPresent()) {
      throw Syntax.refusal(load, "a load that may not happen belongs in an if statement");
    }
    String value = "value" + values++;
    String adjust = operand.toString().equals("gradients") ? Forms.ADJUST.formatted(value) : "";
    String template =
        vector ? Templates.VECTOR_LOAD : anyKind ? Templates.ELEMENT_LOAD : Templates.ARRAY_LOAD;
    Syntax.insertBefore(
        load,
        fill((vector ? "FloatVector @;" : "float @;") + template, operand, index, value)
            + inLanes(vector, negate(operand, value) + adjust));
    load.replace(new NameExpr(value));
  }

  private void store(
      Expression store, boolean vector, Expression operand, Expression index, Expression stored) {
    String value = "value" + values++;
    String template =
        vector ? Templates.VECTOR_STORE : anyKind ? Templates.ELEMENT_STORE : Templates.ARRAY_STORE;
    // Scalar kernels leave flushing to a pass of its own.
    String flush = anyKind ? Forms.FLUSH.formatted(value, operand) : "";
    String statements =
        "%s %s = %s;".formatted(vector ? "FloatVector" : "float", value, stored)
            + inLanes(vector, flush + negate(operand, value))
            + fill(template, operand, index, value);
    store.getParentNode().orElseThrow().replace(Syntax.block(statements));
  }

  /** Scalar kernels take a run's first steps, in which the JIT counts even constant branches. */
  private String negate(Expression operand, String value) {
    return (anyKind ? "if ($Sign != 0) { @ = @.neg(); }" : "@ = @.mul($Factor);")
        .replace("$", operand.toString())
        .replace("@", value);
  }

  private static String inLanes(boolean vector, String statements) {
    return vector ? statements : Scalars.derive(Syntax.block(statements)).toString();
  }

  private String fill(String template, Expression operand, Expression index, String value) {
    if (!loop.isOperand(operand)) {
      throw Syntax.refusal(operand, "only an operand can be loaded as a vector, or stored to");
    }
    return template
        .replace("$", operand.toString())
        .replace("#", "(" + index + ")")
        .replace("@", value);
  }
}
