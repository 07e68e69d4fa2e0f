package dev.lanestep.generator;

import com.github.javaparser.JavaParser;
import com.github.javaparser.ParseResult;
import com.github.javaparser.ParserConfiguration;
import com.github.javaparser.ParserConfiguration.LanguageLevel;
import com.github.javaparser.ast.CompilationUnit;
import com.github.javaparser.ast.Node;
import com.github.javaparser.ast.expr.Expression;
import com.github.javaparser.ast.stmt.BlockStmt;
import com.github.javaparser.ast.stmt.Statement;
import java.util.ArrayList;
import java.util.List;

/** Makes syntax trees from templates, and edits them. */
@SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
final class Syntax {
  private static final JavaParser PARSER =
      new JavaParser(
          new ParserConfiguration()
              .setLanguageLevel(LanguageLevel.JAVA_17)
              .setAttributeComments(false));

  private Syntax() {}

  static CompilationUnit file(String text) {
    return valid(PARSER.parse(text));
  }

  static Expression expression(String format, Object... parts) {
    return valid(PARSER.parseExpression(format.formatted(parts)));
  }

  static BlockStmt block(String statements) {
    return valid(PARSER.parseBlock("{" + statements + "}"));
  }

  /** The nodes of a class, inner ones first, so that each may be replaced in turn. */
  static <N extends Node> List<N> insideOut(Node root, Class<N> type) {
    List<N> nodes = new ArrayList<>();
    root.walk(
        Node.TreeTraversal.POSTORDER,
        node -> {
          if (type.isInstance(node)) {
            nodes.add(type.cast(node));
          }
        });
    return nodes;
  }

  /** Puts statements in front of the one that a node is part of. */
  @SuppressWarnings("ReferenceEquality") // indexOf would find any equal statement.
  static void insertBefore(Node node, String statements) {
    Statement own = node.findAncestor(Statement.class::isInstance, Statement.class).orElseThrow();
    if (!own.isExpressionStmt() || !(own.getParentNode().get() instanceof BlockStmt block)) {
      throw refusal(node, "memory is read only in a plain statement within braces");
    }
    int index = 0;
    while (block.getStatement(index) != own) {
      index++;
    }
    block.getStatements().addAll(index, block(statements).getStatements());
  }

  static IllegalArgumentException refusal(Node node, String reason) {
    return new IllegalArgumentException("cannot derive from \"" + node + "\": " + reason);
  }

  private static <N> N valid(ParseResult<N> result) {
    if (!result.isSuccessful()) {
      throw new IllegalArgumentException("not valid Java: " + result.getProblems());
    }
    return result.getResult().orElseThrow();
  }
}
