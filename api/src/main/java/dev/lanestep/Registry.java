package dev.lanestep;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** Refuses parameters that do not make a model: unequal lengths, shared names, shared memory. */
final class Registry {
  private record Claim(Parameter owner, String role, Slice<?> slice) {}

  private Registry() {}

  static void validate(List<Parameter> parameters) {
    Set<String> names = new HashSet<>();
    IdentityHashMap<Object, List<Claim>> claims = new IdentityHashMap<>();
    for (Parameter parameter : parameters) {
      Arguments.check(
          names.add(parameter.name()), "%s is added twice; names must be unique", parameter);
      Arguments.check(
          parameter.gradient().length() == parameter.length(),
          "%s has %d weights but a gradient of length %d",
          parameter,
          parameter.length(),
          parameter.gradient().length());
      for (Claim claim :
          List.of(
              new Claim(parameter, "weights", parameter.weights()),
              new Claim(parameter, "gradient", parameter.gradient()))) {
        if (claim.slice.length() > 0) {
          claims.computeIfAbsent(claim.slice.array(), array -> new ArrayList<>()).add(claim);
        }
      }
    }
    claims.values().forEach(Registry::refuseOverlap);
  }

  private static void refuseOverlap(List<Claim> claims) {
    claims.sort(Comparator.comparingInt(claim -> claim.slice.offset()));
    for (int i = 1; i < claims.size(); i++) {
      Claim first = claims.get(i - 1);
      Claim second = claims.get(i);
      Arguments.check(
          first.slice.offset() + first.slice.length() <= second.slice.offset(),
          "the %s of %s and the %s of %s share memory; add tied weights once, and give each"
              + " gradient its own memory",
          first.role,
          first.owner,
          second.role,
          second.owner);
    }
  }
}
