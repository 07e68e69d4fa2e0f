package dev.lanestep.generator;

import com.github.javaparser.ast.Node;
import com.github.javaparser.ast.expr.Expression;
import com.github.javaparser.ast.expr.MethodCallExpr;
import com.github.javaparser.ast.expr.NameExpr;
import com.github.javaparser.ast.type.ClassOrInterfaceType;
import com.github.javaparser.ast.type.PrimitiveType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Turns vector code into the same operations, in the same order, on one element. */
final class Scalars {
  /**
   * By name and number of arguments; the receiver comes first. Only operations that round the same
   * way on every machine belong here, so neither {@code fma} nor {@code reduceLanes} does.
   */
  private static final Map<String, String> OPERATIONS =
      Map.ofEntries(
          Map.entry("fromArray/3", "%3$s[%4$s]"),
          Map.entry("intoArray/2", "%2$s[%3$s] = %1$s"),
          Map.entry("zero/1", "0f"),
          Map.entry("broadcast/2", "(%3$s)"),
          Map.entry("add/1", "(%s + (%s))"),
          Map.entry("sub/1", "(%s - (%s))"),
          Map.entry("mul/1", "(%s * (%s))"),
          Map.entry("div/1", "(%s / (%s))"),
          Map.entry("neg/0", "(-%s)"),
          Map.entry("abs/0", "Math.abs(%s)"),
          Map.entry("sqrt/0", "((float) Math.sqrt(%s))"),
          Map.entry("min/1", "Math.min(%s, %s)"),
          Map.entry("max/1", "Math.max(%s, %s)"),
          Map.entry("lt/1", "(%s < (%s))"),
          Map.entry("compare/2", "(%1$s > (%3$s))"),
          Map.entry("blend/2", "(%3$s ? %2$s : %1$s)"));

  private static final Map<String, String> CONSTANTS = Map.of("LANES", "1", "HAS_MASKS", "false");

  private Scalars() {}

  static <N extends Node> N derive(N code) {
    for (NameExpr name : code.findAll(NameExpr.class)) {
      if (CONSTANTS.containsKey(name.getNameAsString())) {
        name.replace(Syntax.expression(CONSTANTS.get(name.getNameAsString())));
      }
    }
    for (ClassOrInterfaceType type : code.findAll(ClassOrInterfaceType.class)) {
      if (type.getNameAsString().equals("FloatVector")) {
        type.replace(PrimitiveType.floatType());
      }
    }
    for (MethodCallExpr call : Syntax.insideOut(code, MethodCallExpr.class)) {
      call.replace(scalar(call));
    }
    return code;
  }

  static Expression scalar(MethodCallExpr call) {
    String name = call.getNameAsString();
    String format = OPERATIONS.get(name + "/" + call.getArguments().size());
    if (format == null
        || (name.equals("compare")
            && !call.getArgument(0).toString().equals("VectorOperators.GT"))) {
      throw Syntax.refusal(call, "it has no scalar twin");
    }
    List<Object> parts = new ArrayList<>(call.getArguments());
    parts.add(0, call.getScope().map(Node::toString).orElse(""));
    return Syntax.expression(format, parts.toArray());
  }
}
