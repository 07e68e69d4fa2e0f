package dev.lanestep;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.lanestep.kernel.Kernel;
import dev.lanestep.reference.RuleTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Timer;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The arrows point one way: adapters, examples, bench and tests to the API, and that to the kernel.
 */
class ArchitectureTest {
  private static final JavaClasses KERNEL = moduleOf(Kernel.class);
  private static final JavaClasses API = moduleOf(Optimizer.class);
  private static final JavaClasses TESTKIT = moduleOf(RuleTable.class);

  private static final String VECTOR_API = "jdk.incubator.vector..";

  @Test
  void theKernelDependsOnTheJdkAlone() {
    classes()
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("dev.lanestep.kernel..", "java..", VECTOR_API, "org.jspecify..")
        .check(KERNEL);
  }

  @Test
  void theKernelDoesNoInputOrOutput() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.io..", "java.net..", "java.nio.channels..", "java.nio.file..")
        .check(KERNEL);
  }

  @Test
  void theKernelStartsNoThreads() {
    noClasses()
        .should()
        .dependOnClassesThat(
            assignableTo(Thread.class)
                .or(assignableTo(Executor.class))
                .or(assignableTo(Future.class))
                .or(assignableTo(Timer.class)))
        .orShould()
        .callMethodWhere(describe("it is parallel", call -> call.getName().startsWith("parallel")))
        .check(KERNEL);
  }

  @Test
  void onlyTheLoopsTouchTheVectorApi() {
    for (JavaClasses module : List.of(KERNEL, API, TESTKIT)) {
      noClasses()
          .that()
          .resideOutsideOfPackages("dev.lanestep.kernel.loop", "dev.lanestep.kernel.derived")
          .should()
          .dependOnClassesThat()
          .resideInAPackage(VECTOR_API)
          .check(module);
    }
  }

  @Test
  void theApiDependsOnTheKernelsInterfacesAndOneJsonLibrary() {
    classes()
        .should()
        .onlyDependOnClassesThat(
            resideInAnyPackage(
                "dev.lanestep",
                "dev.lanestep.internal..",
                "dev.lanestep.minimize",
                "dev.lanestep.kernel..",
                "com.sun.management",
                "java..",
                "com.fasterxml.jackson.core..",
                "org.jspecify.."))
        .check(API);
  }

  @Test
  void noPackagesFormACycle() {
    for (JavaClasses module : List.of(KERNEL, API, TESTKIT)) {
      slices().matching("dev.(**)").should().beFreeOfCycles().check(module);
    }
  }

  @Test
  void theMainPackageHoldsOnlyPublicNames() {
    classes()
        .that()
        .resideInAPackage("dev.lanestep")
        .and()
        .areTopLevelClasses()
        .and()
        .doNotHaveSimpleName("package-info")
        .should()
        .bePublic()
        .check(API);
  }

  @Test
  void theFileFormatKnowsNothingOfOptimizers() {
    String format = "dev.lanestep.internal.safetensors";
    classes()
        .that()
        .resideInAPackage(format)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(format, "java..", "com.fasterxml.jackson.core..", "org.jspecify..")
        .check(API);
  }

  @Test
  void theMinimizerIsAUserLikeAnyOther() {
    noClasses()
        .that()
        .resideInAPackage("dev.lanestep.minimize")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.lanestep.kernel..")
        .check(API);
    noClasses()
        .that()
        .resideInAPackage("dev.lanestep")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.lanestep.minimize")
        .check(API);
  }

  @Test
  void theReferencesAndTheFuzzerDoNotSeeTheKernel() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.lanestep.kernel..")
        .check(TESTKIT);
  }

  @Test
  void theReferencesUseNoneOfTheLibrarysArithmetic() {
    noClasses()
        .that()
        .resideInAPackage("dev.lanestep.reference")
        .should()
        .accessTargetWhere(describe("it runs the library", ArchitectureTest::runsTheLibrary))
        .orShould()
        .dependOnClassesThat()
        .resideInAPackage("dev.lanestep.fuzz")
        .check(TESTKIT);
  }

  /**
   * These modules are built after this one, so their sources stand in for their classes. The
   * benchmarks may write yardsticks of their own in the Vector API.
   */
  @ParameterizedTest
  @ValueSource(strings = {"adapters", "bench", "examples"})
  void otherModulesUseNeitherTheKernelNorTheVectorApi(String module) throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("..", module))) {
      for (Path file :
          files.filter(each -> each.toString().matches(".*\\bsrc\\b.*\\.java")).toList()) {
        String source = Files.readString(file);
        assertThat(source).as("%s", file).doesNotContain("dev.lanestep.kernel.");
        if (!(module.equals("bench") && file.endsWith("VectorLoops.java"))) {
          assertThat(source)
              .as("%s", file)
              .doesNotContainPattern("jdk\\.incubator\\.vector\\.[A-Z*]");
        }
      }
    }
  }

  /** Naming a constant or a rule's defaults computes nothing. */
  private static boolean runsTheLibrary(JavaAccess<?> access) {
    return API.contain(access.getTargetOwner().getName())
        && !access.getTargetOwner().isEnum()
        && !List.of("defaults", "getClass").contains(access.getName());
  }

  private static JavaClasses moduleOf(Class<?> member) {
    return new ClassFileImporter()
        .importUrl(member.getProtectionDomain().getCodeSource().getLocation());
  }
}
