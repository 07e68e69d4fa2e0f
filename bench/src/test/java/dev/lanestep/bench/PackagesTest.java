package dev.lanestep.bench;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class PackagesTest {
  private static final JavaClasses BENCH =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(location -> !location.contains("jmh_generated"))
          .importPackagesOf(Main.class);

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.lanestep.(**)").should().beFreeOfCycles().check(BENCH);
  }

  @Test
  void lanestepIsTimedThroughItsPublicApi() {
    noClasses()
        .should()
        .dependOnClassesThat(
            resideInAPackage("dev.lanestep..")
                .and(
                    resideOutsideOfPackages(
                        "dev.lanestep", "dev.lanestep.minimize", "dev.lanestep.bench..")))
        .check(BENCH);
  }
}
