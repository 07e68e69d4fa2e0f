package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Starts JVMs with other flags: each must choose the right back end and give the same bits. */
@Tag("slow")
class OtherJvmsTest {
  private static final String MODULE = "--add-modules=jdk.incubator.vector";
  private static final String VECTOR = "-Dlanestep.backend=vector";

  @TempDir private Path directory;

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void everyVectorWidthGivesTheSameBits(int maxBytes) throws Exception {
    assumeTrue(maxBytes <= widestVectorBytes(), "this processor has no such vectors");
    ChildJvm output = run(Fingerprint.class, MODULE, VECTOR, "-XX:MaxVectorSize=" + maxBytes);
    assertRan(output, "vector, " + Byte.SIZE * maxBytes + "-bit", "class path");
    assertThat(log(output)).isEmpty();
  }

  @Test
  void aForcedScalarBackendGivesTheSameBitsAndLogsNothing() throws Exception {
    ChildJvm output = run(Fingerprint.class, MODULE, "-Dlanestep.backend=scalar");
    assertRan(output, "scalar: forced by -Dlanestep.backend=scalar.*", "class path");
    assertThat(log(output)).isEmpty();
  }

  @Test
  void everyRuleAndStorageReachesItsVectorLoopUnforced() throws Exception {
    // The narrowest vectors are the likeliest to have an operation that C2 cannot compile.
    assertThat(run(SwitchingRun.class, MODULE, "-XX:MaxVectorSize=16").out())
        .containsExactly("cold", "warm", Fingerprint.EXPECTED);
  }

  @Test
  void aFailedWarmUpIsLoggedOnceAndShowsAsScalar() throws Exception {
    ChildJvm output = run(FailedWarmUpRun.class, MODULE);
    assertRan(output, "scalar: the vector loop of .* class files cannot be read.*", "class path");
    assertThat(log(output)).singleElement().asString().contains("is not used");
  }

  @Test
  void aPropertySetsTheWidth() throws Exception {
    assertRan(
        run(Fingerprint.class, MODULE, VECTOR, "-Dlanestep.vectorBits=128"),
        "vector, 128-bit",
        "class path");
  }

  @ParameterizedTest
  @CsvSource({
    "-Dnothing=added, --add-modules jdk.incubator.vector",
    MODULE + " -XX:TieredStopAtLevel=1, the C2 compiler is off",
    MODULE + " -XX:MaxVectorSize=8, remove -XX:MaxVectorSize"
  })
  void theFallbackIsLoggedOnceWithItsRemedy(String flags, String remedy) throws Exception {
    ChildJvm output = run(Fingerprint.class, flags.split(" "));
    assertRan(output, "scalar: .*" + remedy + ".*", "class path");
    assertThat(log(output)).singleElement().asString().contains(remedy);
  }

  @ParameterizedTest
  @CsvSource({
    VECTOR + ", lanestep.backend=vector cannot be had: the Vector API is not loaded",
    VECTOR + " -Xint " + MODULE + ", lanestep.backend=vector cannot be had: the C2 compiler is off",
    "-Dlanestep.vectorBits=100, 'lanestep.vectorBits must be 128, 256 or 512'",
    "-Dlanestep.backend=gpu, 'lanestep.backend must be scalar or vector, but is \"gpu\"'"
  })
  void aBackendThatCannotBeHadFailsLoudly(String flags, String message) throws Exception {
    ChildJvm output = run(Fingerprint.class, flags.split(" "));
    assertThat(output.exitCode()).isOne();
    assertThat(output.out()).isEmpty();
    assertThat(output.err()).anyMatch(line -> line.contains("IllegalStateException: " + message));
  }

  @Test
  void bothBackendsWorkOnTheModulePath() throws Exception {
    String modules =
        Stream.of(ChildJvm.CLASS_PATH.split(File.pathSeparator))
            .filter(
                entry -> entry.matches(".*(\\b(kernel|api).target\\b|jackson-|lanestep-(k|a)).*"))
            .collect(Collectors.joining(File.pathSeparator, "--module-path=", ""));
    String root = "--add-modules=dev.lanestep";
    assertRan(run(Fingerprint.class, modules, root, MODULE, VECTOR), "vector, .*", "module path");
    assertRan(run(Fingerprint.class, modules, root), "scalar: .*--add-modules.*", "module path");
  }

  /** The JVM lowers a request to what the processor has. */
  private int widestVectorBytes() throws IOException, InterruptedException {
    return Integer.parseInt(
        run(WidestVector.class, "-XX:MaxVectorSize=64").out().stream()
            .reduce((first, last) -> last)
            .orElseThrow());
  }

  /** Asks the JVM itself, so that a back end that chose too narrow a width is not excused. */
  static final class WidestVector {
    private WidestVector() {}

    public static void main(String[] args) {
      System.out.println(
          ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
              .getVMOption("MaxVectorSize")
              .getValue());
    }
  }

  private ChildJvm run(Class<?> main, String... flags) throws IOException, InterruptedException {
    return ChildJvm.run(directory, main, flags);
  }

  /** Nothing is on standard output but what {@link Fingerprint} prints. */
  private static void assertRan(ChildJvm output, String backend, String path) {
    assertThat(output.exitCode()).as("%s", output.err()).isZero();
    assertThat(output.out()).hasSize(3).endsWith(path, Fingerprint.EXPECTED);
    assertThat(output.out().get(0)).matches(backend);
  }

  private static List<String> log(ChildJvm output) {
    return output.err().stream().filter(line -> line.contains("Lanestep runs")).toList();
  }
}
