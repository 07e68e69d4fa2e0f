package dev.lanestep.generator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.github.javaparser.ast.CompilationUnit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the derived kernels compute is tested where they can be run, in the module of tests. */
class GeneratorTest {
  private static final String PLAIN = "p.sub(g.mul(rate).sqrt()).intoArray(weights, i);";

  private static String loop(String statement) {
    return """
        record Toy(boolean flag, float rate) {
          void run(float[] weights, float[] gradients, int length) {
            for (int i = 0; i < length; i += LANES) {
              FloatVector p = fromArray(SPECIES, weights, i);
              FloatVector g = fromArray(SPECIES, gradients, i);
              %s
            }
          }
        }
        """
        .formatted(statement);
  }

  @Test
  void aScalarTwinKeepsTheOrderOfOperations() {
    assertThat(Scalars.derive(Syntax.block("x = a.add(b).mul(c.sub(d)).neg().blend(1f, a.lt(b));")))
        .isEqualTo(Syntax.block("x = ((a < (b)) ? 1f : (-((a + (b)) * ((c - (d))))));"));
  }

  @Test
  void aLoopYieldsItsScalarsAndFourKernels() {
    List<CompilationUnit> units = Generator.derive(Syntax.file(loop(PLAIN)));
    assertThat(units)
        .map(unit -> unit.getType(0).getNameAsString())
        .containsExactly(
            "ToyStep", "ScalarFloatToy", "VectorFloatToy", "ScalarDoubleToy", "VectorDoubleToy");
    assertThat(units.get(0).toString()).contains("ToyStep(boolean flag, double rate)");
    assertThat(units.get(1).toString()).doesNotContain("FloatVector", "SPECIES");
    assertThat(units.get(4).toString())
        .doesNotContain(" float", "(float", "Float", "Bfloat16.narrow");
  }

  @Test
  void anArrayOfScalarsPassesThroughForAnEarlierStageToFill() {
    String source =
        loop("p.sub(g.mul((float) norms[0])).intoArray(weights, i);")
            .replace("float rate", "double[] norms");
    List<CompilationUnit> units = Generator.derive(Syntax.file(source));
    assertThat(units.get(0).toString()).contains("double[] norms");
    assertThat(units.get(2).toString())
        .contains("(double[]) step.norms()", "TYPE.cast(g.mul((float) norms[0]))");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          p.sub(g.fma(g, p)).intoArray(weights, i);                                | no scalar twin
          float sum = g.reduceLanes(ADD);                                          | no scalar twin
          g = g.blend(0f, g.compare(VectorOperators.GE, 1f));                      | no scalar twin
          p.add(g).intoArray(weights, i);                                          | something.sub(update)
          g = flag ? fromArray(SPECIES, weights, i) : g;                           | belongs in an if statement
          if (flag) g = fromArray(SPECIES, weights, i);                            | within braces
          g.intoArray(other, i);                                                   | only an operand
          weights[i] += 1;                                                         | a plain =
          g = ;                                                                    | not valid Java
          """)
  void whatCannotBeDerivedIsRefused(String statement, String reason) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Generator.derive(Syntax.file(loop(statement))))
        .withMessageContaining(reason);
  }

  @ParameterizedTest
  @CsvSource({
    "i += LANES, i++, ends in",
    "int length, long length, int length",
    "void run, void walk, the method run"
  })
  void aLoopOfAnotherOutlineIsRefused(String usual, String instead, String reason) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Generator.derive(Syntax.file(loop(PLAIN).replace(usual, instead))))
        .withMessageContaining(reason);
  }

  @Test
  void derivedFilesSaySoAndGoWithTheirSource(@TempDir Path source, @TempDir Path target)
      throws IOException {
    String[] args = {source.toString(), target.toString()};
    Path folder = target.resolve("dev/lanestep/kernel/derived");
    Files.writeString(source.resolve("Toy.java"), loop(PLAIN));
    Generator.main(args);
    assertThat(folder.resolve("VectorDoubleToy.java"))
        .content()
        .startsWith("// Derived from Toy.java");
    Files.delete(source.resolve("Toy.java"));
    Generator.main(args);
    assertThat(folder).isEmptyDirectory();
  }
}
