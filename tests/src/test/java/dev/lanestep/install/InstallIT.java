package dev.lanestep.install;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.contract.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Does what docs/install.md says: installs a copy of the library, and builds and runs a project
 * that depends on it, and the program on each adapter's page. It runs only when named, on the JDKs
 * in {@code lanestep.test.jdks}.
 */
class InstallIT {
  private static final String VERSION = "0.1.0-SNAPSHOT";
  private static final String CONSUMER = "tests/consumer/";
  private static final String TARGET = CONSUMER + "target/";
  private static final String SOURCES = CONSUMER + "src/main/java/";
  private static final String MAIN = "trainer.Train";
  private static final String FLAG = "--add-modules=jdk.incubator.vector";

  /** The weights that the runs have ended with. */
  private static final Set<String> RESULTS = new HashSet<>();

  @TempDir static Path temporary;
  private static Sandbox sandbox;

  /** Where the library is: the launcher's option, and its path. */
  enum Layout {
    CLASS_PATH("--class-path", TARGET + "dependency/*"),
    MODULE_PATH("--module-path", TARGET + "dependency"),
    SHADED("--class-path", TARGET + "shaded.jar"),
    MINIMIZED_AND_RELOCATED("--class-path", TARGET + "minimized.jar");

    final String option;
    final String path;

    Layout(String option, String path) {
      this.option = option;
      this.path = path;
    }
  }

  @BeforeAll
  static void installAndBuildTheConsumers() throws Exception {
    sandbox = install("first");
    sandbox.copy(CONSUMER);
    sandbox.maven("package", "-f", CONSUMER);

    sandbox.copy("adapters");
    // The profile leaves out the linters, and the library comes from the first install.
    sandbox.maven(
        "install", "-Papi", "-f", "adapters", "-Dmaven.test.skip", "-Dmaven.javadoc.skip");
    Page.buildAll(sandbox);
  }

  static Stream<Arguments> jdksAndLayouts() {
    String jdks = System.getProperty("lanestep.test.jdks", System.getProperty("java.home"));
    return Stream.of(jdks.split(File.pathSeparator))
        .flatMap(jdk -> Stream.of(Layout.values()).map(each -> Arguments.of(Path.of(jdk), each)));
  }

  @ParameterizedTest
  @MethodSource("jdksAndLayouts")
  void compilesWithoutAFlagAndTrainsWithAndWithout(Path jdk, Layout layout) throws Exception {
    List<Object> launch = new ArrayList<>(List.of(layout.option));
    // A relocated library has other names than the source uses, so Maven's classes stand.
    launch.add(
        layout == Layout.MINIMIZED_AND_RELOCATED
            ? layout.path
            : compile(jdk, layout) + File.pathSeparator + layout.path);
    launch.add(layout == Layout.MODULE_PATH ? "--module=trainer/" + MAIN : MAIN);

    assertTrains(java(jdk, launch), "scalar: the Vector API is not loaded");
    assertTrains(java(jdk, launch, FLAG), "vector");
    // So short a run would otherwise end before the vector loops take over.
    assertTrains(java(jdk, launch, FLAG, "-Dlanestep.backend=vector"), "vector");
  }

  @ParameterizedTest
  @EnumSource
  @EnabledOnOs(
      value = OS.LINUX,
      architectures = "amd64",
      disabledReason = "The pages name its natives")
  void anAdaptersPageRunsAsItStands(Page page) throws Exception {
    ChildJvm outcome = page.run(sandbox);
    assertThat(outcome.exitCode()).as("%s", String.join("\n", outcome.err())).isZero();
    assertThat(outcome.out()).isNotEmpty().noneMatch(line -> line.contains("NaN"));
  }

  @Test
  void theApiBringsInOnlyTheKernelAndTheJsonLibrary() {
    assertThat(sandbox.folder.resolve(TARGET + "dependency").toFile().list())
        .containsExactlyInAnyOrder("lanestep-api.jar", "lanestep-kernel.jar", "jackson-core.jar");
  }

  @Test
  void theModulesExportOnlyWhatUsersNeed() {
    assertThat(module("api").exports())
        .map(Object::toString)
        .containsExactlyInAnyOrder("dev.lanestep", "dev.lanestep.minimize");
    assertThat(module("kernel").exports())
        .allSatisfy(export -> assertThat(export.targets()).containsExactly("dev.lanestep"));
  }

  @Test
  void artifactsHaveSourcesJavadocALicenseAndAPomThatStandsAlone() throws IOException {
    assertHas("api", "-sources.jar", "dev/lanestep/Optimizer.java");
    assertHas("api", "-javadoc.jar", "dev.lanestep/dev/lanestep/Optimizer.html");
    assertHas("kernel", "-sources.jar", "dev/lanestep/kernel/derived/VectorDoubleAdam.java");
    for (String module : List.of("api", "kernel")) {
      assertHas(module, ".jar", "META-INF/LICENSE");
      assertThat(artifact(sandbox, module, ".pom"))
          .content()
          .contains("<name>Lanestep", "<description>", "Apache-2.0")
          .doesNotContain("<parent>", "${");
    }
  }

  @Test
  void aBuildAtAnotherTimeAndPlaceGivesTheSameBytes() throws Exception {
    Sandbox other = install("second place", "-Duser.timezone=Asia/Tokyo");
    for (String module : List.of("api", "kernel")) {
      for (String suffix : List.of(".pom", ".jar", "-sources.jar", "-javadoc.jar")) {
        assertThat(artifact(other, module, suffix))
            .hasSameBinaryContentAs(artifact(sandbox, module, suffix));
      }
    }
  }

  @Test
  void theManualShowsTheLinesThatAreTested() throws IOException {
    String tested = read(CONSUMER + "pom.xml") + read(SOURCES + "module-info.java");
    assertThat(
            Pattern.compile("```(?:xml|java)(.*?)```").matcher(read("docs/install.md")).results())
        .isNotEmpty()
        .allSatisfy(snippet -> assertThat(tested).contains(snippet.group(1)));
  }

  private static Sandbox install(String folder, String... options) throws Exception {
    Sandbox copy = new Sandbox(temporary.resolve(folder));
    copy.copy("pom.xml", "LICENSE", ".mvn", "kernel", "api");
    copy.maven(
        Stream.concat(Stream.of("install", "-Papi"), Stream.of(options)).toArray(String[]::new));
    return copy;
  }

  /** Compiles with every warning on, and returns the folder of the classes. */
  private static Path compile(Path jdk, Layout layout) throws Exception {
    Path classes = Files.createTempDirectory(sandbox.folder, "classes");
    List<Object> command = new ArrayList<>(List.of(jdk.resolve("bin/javac"), "-Xlint:all"));
    command.addAll(List.of("-J-XX:TieredStopAtLevel=1", "-d", classes, layout.option, layout.path));
    command.add(SOURCES + "trainer/Train.java");
    if (layout == Layout.MODULE_PATH) {
      command.add(SOURCES + "module-info.java");
    }
    assertThat(sandbox.run(command)).isEqualTo(new ChildJvm(0, List.of(), List.of()));
    return classes;
  }

  private static ChildJvm java(Path jdk, List<Object> launch, String... flags) throws Exception {
    List<Object> command = new ArrayList<>(List.of(jdk.resolve("bin/java")));
    command.addAll(List.of(flags));
    command.addAll(launch);
    return sandbox.run(command);
  }

  private static void assertTrains(ChildJvm outcome, String backend) {
    assertThat(outcome.exitCode()).as("%s", outcome.err()).isZero();
    List<String> lines = outcome.out();
    assertThat(lines).hasSize(4).endsWith("CONVERGED");
    assertThat(lines.get(0)).startsWith(backend);
    assertThat(Double.parseDouble(lines.get(1))).as("the error, from 1").isLessThan(0.01);
    RESULTS.add(lines.get(2));
    assertThat(RESULTS).as("the same bits in every run").hasSize(1);
  }

  private static void assertHas(String module, String suffix, String entry) throws IOException {
    try (FileSystem jar = FileSystems.newFileSystem(artifact(sandbox, module, suffix))) {
      assertThat(jar.getPath(entry)).isNotEmptyFile();
    }
  }

  private static ModuleDescriptor module(String name) {
    return ModuleFinder.of(artifact(sandbox, name, ".jar"))
        .findAll()
        .iterator()
        .next()
        .descriptor();
  }

  private static Path artifact(Sandbox in, String module, String suffix) {
    return in.repository.resolve(
        "dev/lanestep/lanestep-%1$s/%2$s/lanestep-%1$s-%2$s%3$s"
            .formatted(module, VERSION, suffix));
  }

  /** A file of the checkout, without its white space. */
  private static String read(String file) throws IOException {
    return Files.readString(Sandbox.CHECKOUT.resolve(file)).replaceAll("\\s", "");
  }
}
