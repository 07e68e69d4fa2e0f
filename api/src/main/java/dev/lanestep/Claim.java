package dev.lanestep;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;

/** Memory that a parameter uses in one role. Were it shared, a step would update it twice. */
record Claim(Parameter owner, String role, Extent extent) {
  /** Up to this many claims, comparing all pairs is cheaper than hashing. */
  private static final int FEW = 12;

  /** Refuses claims that overlap. */
  static void checkDisjoint(List<Claim> claims) {
    if (claims.size() <= FEW) {
      for (int second = 1; second < claims.size(); second++) {
        for (int first = 0; first < second; first++) {
          claims.get(first).checkDisjoint(claims.get(second));
        }
      }
      return;
    }
    IdentityHashMap<Object, List<Claim>> byMemory = new IdentityHashMap<>(claims.size());
    for (Claim claim : claims) {
      if (claim.extent.length() > 0) {
        byMemory.computeIfAbsent(claim.extent.memory(), unused -> new ArrayList<>(1)).add(claim);
      }
    }
    for (List<Claim> neighbours : byMemory.values()) {
      neighbours.sort(Comparator.comparingLong(claim -> claim.extent.offset()));
      for (int i = 1; i < neighbours.size(); i++) {
        neighbours.get(i - 1).checkDisjoint(neighbours.get(i));
      }
    }
  }

  private void checkDisjoint(Claim other) {
    if (extent.overlaps(other.extent)) {
      throw Arguments.refusal(
          "the %s of %s and the %s of %s share memory%s",
          role,
          owner,
          other.role,
          other.owner,
          role.equals("weights") && other.role.equals(role) ? "; add tied weights once" : "");
    }
  }
}
