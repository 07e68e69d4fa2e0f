package dev.lanestep.reference;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.lanestep.Rule;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The table drives the other tests, so whatever it leaves out would go untested. */
class RuleTableTest {
  @Test
  void everyRuleOfTheLibraryHasARow() {
    var library =
        new ClassFileImporter()
            .importUrl(Rule.class.getProtectionDomain().getCodeSource().getLocation());
    assertThat(library.get(Rule.class).getAllSubclasses())
        .filteredOn(rule -> !rule.getModifiers().contains(JavaModifier.ABSTRACT))
        .map(JavaClass::getName)
        .containsExactlyInAnyOrderElementsOf(
            Arrays.stream(Algorithm.values())
                .map(row -> row.libraryDefaults().getClass().getName())
                .toList());
  }

  @ParameterizedTest
  @EnumSource
  void aRowHasEveryOptionOfItsRuleWithTheLibrarysDefault(Algorithm row) {
    Method[] methods = row.libraryDefaults().getClass().getMethods();
    assertThat(row.options().keySet().stream().map(Option::setter))
        .containsAll(
            Arrays.stream(methods)
                .map(Method::getName)
                .filter(name -> name.startsWith("with"))
                .toList());
    assertThat(row.defaults().rule()).isEqualTo(row.libraryDefaults());
  }

  @Test
  void everyOptionIsVaried() {
    assertThat(RuleTable.rows().stream().flatMap(row -> row.changed().keySet().stream()))
        .contains(Option.values());
  }
}
