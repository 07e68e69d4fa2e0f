package dev.lanestep.fuzz;

import dev.lanestep.reference.Precision;
import dev.lanestep.reference.Rate;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.Setup.Settings;
import dev.lanestep.reference.TensorSpec;
import dev.lanestep.reference.TensorSpec.Group;
import dev.lanestep.reference.TensorSpec.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes a failing scenario simpler, one change at a time, until no change keeps it failing. */
final class Shrinker {
  private Shrinker() {}

  static Scenario shrink(Scenario failing, Predicate<Scenario> stillFails) {
    Scenario smallest = failing;
    while (true) {
      Optional<Scenario> simpler = simplifications(smallest).filter(stillFails).findFirst();
      if (simpler.isEmpty()) {
        return smallest;
      }
      smallest = simpler.get();
    }
  }

  /** Every change removes something or moves it towards a default, so shrinking ends. */
  private static Stream<Scenario> simplifications(Scenario scenario) {
    Setup setup = scenario.setup();
    return Stream.concat(
            simplifications(setup).map(simpler -> new Scenario(simpler, scenario.calls())),
            withoutRuns(scenario.calls()).stream().map(calls -> new Scenario(setup, calls)))
        .filter(simpler -> !simpler.equals(scenario));
  }

  private static Stream<Setup> simplifications(Setup setup) {
    List<Setup> simpler = new ArrayList<>();
    withoutRuns(setup.tensors()).forEach(tensors -> simpler.add(setup.with(tensors)));
    for (int t = 0; t < setup.tensors().size(); t++) {
      for (TensorSpec tensor : simplifications(setup.tensors().get(t))) {
        List<TensorSpec> tensors = new ArrayList<>(setup.tensors());
        tensors.set(t, tensor);
        simpler.add(setup.with(tensors));
      }
    }
    Settings settings = setup.settings();
    Stream.of(
            settings.withClipNorm(Settings.PLAIN.clipNorm()),
            settings.withClipValue(Settings.PLAIN.clipValue()),
            settings.withZeroGradients(false),
            settings.withOnNonFinite(Settings.PLAIN.onNonFinite()),
            settings.withStatePrecision(Settings.PLAIN.statePrecision()),
            settings.withAverageDecay(null),
            settings.withThreads(1))
        .forEach(plainer -> simpler.add(setup.with(plainer)));
    simpler.add(setup.with(new Rate(setup.rate().initial(), 1)));
    setup
        .rule()
        .changed()
        .keySet()
        .forEach(option -> simpler.add(setup.with(setup.rule().without(option))));
    return simpler.stream()
        .filter(candidate -> candidate.rule().isConsistent())
        .filter(each -> each.tensors().stream().allMatch(t -> each.ruleOf(t).suits(t)));
  }

  private static List<TensorSpec> simplifications(TensorSpec t) {
    List<TensorSpec> simpler = new ArrayList<>();
    smaller(t.rows())
        .forEach(
            rows ->
                simpler.add(
                    new TensorSpec(
                        t.name(), t.precision(), t.storage(), rows, t.width(), t.group())));
    smaller(t.width())
        .forEach(
            width ->
                simpler.add(
                    new TensorSpec(
                        t.name(), t.precision(), t.storage(), t.rows(), width, t.group())));
    simpler.add(new TensorSpec(t.name(), t.precision(), Storage.ARRAY, t.length(), 1, t.group()));
    simpler.add(
        new TensorSpec(t.name(), Precision.FLOAT, t.storage(), t.rows(), t.width(), t.group()));
    simpler.add(
        new TensorSpec(t.name(), t.precision(), t.storage(), t.rows(), t.width(), Group.NONE));
    return simpler;
  }

  /** 1, and then ever closer to {@code size}. */
  private static IntStream smaller(int size) {
    return IntStream.iterate(size - 1, cut -> cut > 0, cut -> cut / 2).map(cut -> size - cut);
  }

  /** The list without one run of elements, longest runs first, and never empty. */
  private static <T> List<List<T>> withoutRuns(List<T> list) {
    List<List<T>> shorter = new ArrayList<>();
    for (int run = list.size() / 2; run > 0; run /= 2) {
      for (int end = list.size(); end >= run; end -= run) {
        List<T> rest = new ArrayList<>(list);
        rest.subList(end - run, end).clear();
        shorter.add(rest);
      }
    }
    return shorter;
  }
}
