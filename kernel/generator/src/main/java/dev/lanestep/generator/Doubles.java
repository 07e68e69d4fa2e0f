package dev.lanestep.generator;

import com.github.javaparser.ast.CompilationUnit;
import com.github.javaparser.ast.expr.DoubleLiteralExpr;
import com.github.javaparser.ast.expr.Name;
import com.github.javaparser.ast.expr.SimpleName;
import com.github.javaparser.ast.stmt.BlockStmt;
import com.github.javaparser.ast.stmt.IfStmt;
import com.github.javaparser.ast.type.PrimitiveType;
import com.github.javaparser.ast.type.PrimitiveType.Primitive;

/** Turns a class for floats into the same for doubles. */
final class Doubles {
  private Doubles() {}

  static CompilationUnit derive(CompilationUnit floats) {
    CompilationUnit unit = floats.clone();
    for (IfStmt branch : Syntax.insideOut(unit, IfStmt.class)) {
      if (branch.getCondition().toString().endsWith("IsBfloat16")) { // Which only floats can be.
        branch.replace(branch.getElseStmt().orElseGet(BlockStmt::new));
      }
    }
    unit.findAll(PrimitiveType.class, type -> type.getType() == Primitive.FLOAT)
        .forEach(type -> type.setType(Primitive.DOUBLE));
    unit.walk(DoubleLiteralExpr.class, number -> number.setDouble(number.asDouble()));
    unit.walk(SimpleName.class, name -> name.setIdentifier(rename(name.getIdentifier())));
    unit.walk(
        Name.class,
        name -> {
          if (name.getIdentifier().equals("FloatLanes")) {
            name.setQualifier(new Name(Generator.PACKAGE));
          }
          name.setIdentifier(rename(name.getIdentifier()));
        });
    return unit;
  }

  private static String rename(String identifier) {
    return identifier.replace("Float", "Double");
  }
}
