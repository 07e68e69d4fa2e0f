package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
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
  private static final String CLASS_PATH = System.getProperty("java.class.path");

  @TempDir private Path directory;

  private record Output(int exitCode, List<String> out, List<String> err) {
    /** Nothing is on standard output but what {@link Fingerprint} prints. */
    void assertRan(String backend, String path) {
      assertThat(exitCode).as("%s", err).isZero();
      assertThat(out).hasSize(3).endsWith(path, Fingerprint.EXPECTED);
      assertThat(out.get(0)).matches(backend);
    }

    List<String> log() {
      return err.stream().filter(line -> line.contains("Lanestep runs")).toList();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void everyVectorWidthGivesTheSameBits(int maxBytes) throws Exception {
    Output output = run(Fingerprint.class, MODULE, VECTOR, "-XX:MaxVectorSize=" + maxBytes);
    output.assertRan(maxBytes == 16 ? "vector, 128-bit" : "vector, \\d+-bit", "class path");
    assertThat(output.log()).isEmpty();
  }

  @Test
  void aForcedScalarBackendGivesTheSameBitsAndLogsNothing() throws Exception {
    Output output = run(Fingerprint.class, MODULE, "-Dlanestep.backend=scalar");
    output.assertRan("scalar: forced by -Dlanestep.backend=scalar.*", "class path");
    assertThat(output.log()).isEmpty();
  }

  @Test
  void theSwitchToVectorLoopsInMidRunChangesNoBit() throws Exception {
    // The narrowest vectors are the likeliest to have an operation that C2 cannot compile.
    assertThat(run(SwitchingRun.class, MODULE, "-XX:MaxVectorSize=16").out)
        .containsExactly("cold", "warm", Fingerprint.EXPECTED);
  }

  @ParameterizedTest
  @CsvSource({
    "-Dnothing=added, --add-modules jdk.incubator.vector",
    MODULE + " -XX:TieredStopAtLevel=1, the C2 compiler is off",
    MODULE + " -XX:MaxVectorSize=8, remove -XX:MaxVectorSize"
  })
  void theFallbackIsLoggedOnceWithItsRemedy(String flags, String remedy) throws Exception {
    Output output = run(Fingerprint.class, flags.split(" "));
    output.assertRan("scalar: .*" + remedy + ".*", "class path");
    assertThat(output.log()).singleElement().asString().contains(remedy);
  }

  @ParameterizedTest
  @CsvSource({
    VECTOR + ", lanestep.backend=vector cannot be had: the Vector API is not loaded",
    VECTOR + " -Xint " + MODULE + ", lanestep.backend=vector cannot be had: the C2 compiler is off",
    "-Dlanestep.backend=gpu, 'lanestep.backend must be scalar or vector, but is \"gpu\"'"
  })
  void aBackendThatCannotBeHadFailsLoudly(String flags, String message) throws Exception {
    Output output = run(Fingerprint.class, flags.split(" "));
    assertThat(output.exitCode).isOne();
    assertThat(output.out).isEmpty();
    assertThat(output.err).anyMatch(line -> line.contains("IllegalStateException: " + message));
  }

  @Test
  void bothBackendsWorkOnTheModulePath() throws Exception {
    String modules =
        Stream.of(CLASS_PATH.split(File.pathSeparator))
            .filter(
                entry -> entry.matches(".*(\\b(kernel|api).target\\b|jackson-|lanestep-(k|a)).*"))
            .collect(Collectors.joining(File.pathSeparator, "--module-path=", ""));
    String root = "--add-modules=dev.lanestep";
    run(Fingerprint.class, modules, root, MODULE, VECTOR).assertRan("vector, .*", "module path");
    run(Fingerprint.class, modules, root).assertRan("scalar: .*--add-modules.*", "module path");
  }

  private Output run(Class<?> main, String... flags) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(flags));
    command.addAll(List.of("-cp", CLASS_PATH, main.getName()));
    Path out = directory.resolve("out");
    Path err = directory.resolve("err");
    Process process =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    try {
      assertThat(process.waitFor(3, TimeUnit.MINUTES)).as("the JVM ends").isTrue();
    } finally {
      process.destroyForcibly();
    }
    return new Output(process.exitValue(), Files.readAllLines(out), Files.readAllLines(err));
  }
}
