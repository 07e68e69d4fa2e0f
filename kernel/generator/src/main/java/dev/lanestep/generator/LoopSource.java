package dev.lanestep.generator;

import com.github.javaparser.ast.body.MethodDeclaration;
import com.github.javaparser.ast.body.Parameter;
import com.github.javaparser.ast.body.RecordDeclaration;
import com.github.javaparser.ast.expr.AssignExpr;
import com.github.javaparser.ast.expr.MethodCallExpr;
import com.github.javaparser.ast.stmt.BlockStmt;
import com.github.javaparser.ast.stmt.ForStmt;
import java.util.List;
import java.util.Optional;

/**
 * A hand-written loop.
 *
 * @param scalars the record's components
 * @param operands the arrays that {@code run} takes, which {@code int length} follows
 */
record LoopSource(
    String name, List<Parameter> scalars, List<Parameter> operands, MethodDeclaration run) {
  private static final ForStmt ELEMENTWISE =
      Syntax.block("for (int i = 0; i < length; i += LANES) {}").getStatement(0).asForStmt();

  static LoopSource of(RecordDeclaration source) {
    if (source.getMembers().size() != 1 || source.getMethodsByName("run").isEmpty()) {
      throw Syntax.refusal(source.getName(), "a loop has one member, the method run");
    }
    MethodDeclaration run = source.getMethodsByName("run").get(0);
    List<Parameter> operands =
        run.getParameters().stream().filter(p -> isOfType(p, "float[]")).toList();
    if (operands.size() != run.getParameters().size() - 1
        || !run.getParameter(operands.size()).toString().equals("int length")) {
      throw Syntax.refusal(source.getName(), "run takes arrays of floats, and then int length");
    }
    LoopSource loop =
        new LoopSource(source.getNameAsString(), source.getParameters(), operands, run);
    if (loop.isElementwise() && elementwise(loop.body()).isEmpty()) {
      throw Syntax.refusal(source.getName(), "a loop returns a sum, or ends in " + ELEMENTWISE);
    }
    return loop;
  }

  static boolean isOfType(Parameter parameter, String type) {
    return parameter.getType().asString().equals(type);
  }

  /** The last statement, if that is a loop over whole vectors from 0 to {@code length}. */
  static Optional<ForStmt> elementwise(BlockStmt body) {
    return body.getStatements()
        .getLast()
        .flatMap(last -> last.toForStmt())
        .filter(loop -> loop.clone().setBody(new BlockStmt()).equals(ELEMENTWISE));
  }

  boolean isOnPatches() {
    return run.isAnnotationPresent("OnPatches");
  }

  boolean isElementwise() {
    return run.getType().isVoidType() && !isOnPatches();
  }

  /** A copy of the body of {@code run}. */
  BlockStmt body() {
    return run.getBody().orElseThrow().clone();
  }

  boolean isOperand(Object name) {
    return operands.stream().anyMatch(operand -> operand.getNameAsString().equals(name.toString()));
  }

  boolean writes(Parameter operand) {
    String name = operand.getNameAsString();
    return run.findAll(MethodCallExpr.class).stream().anyMatch(call -> isStore(call, name))
        || run.findAll(AssignExpr.class).stream()
            .flatMap(store -> store.getTarget().toArrayAccessExpr().stream())
            .anyMatch(element -> element.getName().toString().equals(name));
  }

  static boolean isStore(MethodCallExpr call, String operand) {
    return call.getNameAsString().equals("intoArray")
        && call.getArgument(0).toString().equals(operand);
  }

  /** The condition under which an operand is there. */
  static String presence(Parameter operand) {
    return operand
        .getAnnotationByName("Only")
        .map(only -> only.asSingleMemberAnnotationExpr().getMemberValue())
        .map(option -> option.asStringLiteralExpr().getValue())
        .orElse("true");
  }
}
