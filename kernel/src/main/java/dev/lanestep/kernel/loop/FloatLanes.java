package dev.lanestep.kernel.loop;

import java.lang.invoke.MethodHandle;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/** The constants of a loop. In a scalar twin, {@code LANES} is 1 and there are no masks. */
public final class FloatLanes {
  public static final VectorSpecies<Float> SPECIES = Lanes.species(float.class);
  public static final Class<? extends FloatVector> TYPE =
      SPECIES.vectorType().asSubclass(FloatVector.class);
  public static final int LANES = SPECIES.length();

  /**
   * Masks take fewer instructions than a minimum or a maximum, but C2 compiles none of two lanes,
   * and vectorizes no scalar loop that branches.
   */
  public static final boolean HAS_MASKS = LANES > 2;

  private FloatLanes() {}

  /** Apart, so that only those who use native memory pay for making these. */
  public static final class Native {
    public static final MethodHandle LOAD = Lanes.nativeLoad(FloatVector.class, SPECIES);
    public static final MethodHandle STORE = Lanes.nativeStore(FloatVector.class);

    private Native() {}
  }
}
