package dev.lanestep;

import dev.lanestep.Storage.Extent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** Refuses parameters that do not make a model: unequal lengths, shared names, shared memory. */
final class Registry {
  private record Claim(Parameter owner, String role, Extent extent) {}

  private Registry() {}

  static void validate(List<Parameter> parameters) {
    Arguments.check(!parameters.isEmpty(), "there is nothing to optimize; add a parameter");
    Set<String> names = new HashSet<>();
    IdentityHashMap<Object, List<Claim>> claims = new IdentityHashMap<>();
    for (Parameter parameter : parameters) {
      Extent weights = new Extent(parameter.storage().weights());
      Extent gradient = parameter.storage().gradientExtent();
      Arguments.check(
          names.add(parameter.name()), "%s is added twice; names must be unique", parameter);
      Arguments.check(
          gradient.length() == weights.length(),
          "%s has %d weights but a gradient of length %d",
          parameter,
          weights.length(),
          gradient.length());
      if (parameter.length() > 0) {
        for (Claim claim :
            List.of(
                new Claim(parameter, "weights", weights),
                new Claim(parameter, "gradient", gradient))) {
          claims.computeIfAbsent(claim.extent.memory(), memory -> new ArrayList<>()).add(claim);
        }
      }
    }
    claims.values().forEach(Registry::refuseOverlap);
  }

  private static void refuseOverlap(List<Claim> claims) {
    claims.sort(Comparator.comparingInt(claim -> claim.extent.offset()));
    for (int i = 1; i < claims.size(); i++) {
      Claim first = claims.get(i - 1);
      Claim second = claims.get(i);
      Arguments.check(
          first.extent.offset() + first.extent.length() <= second.extent.offset(),
          "the %s of %s and the %s of %s share memory; add tied weights once, and give each"
              + " gradient its own memory",
          first.role,
          first.owner,
          second.role,
          second.owner);
    }
  }
}
