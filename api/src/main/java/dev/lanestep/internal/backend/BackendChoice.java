package dev.lanestep.internal.backend;

import com.sun.management.HotSpotDiagnosticMXBean;
import dev.lanestep.kernel.Kernel;
import dev.lanestep.kernel.loop.Lanes;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Which back end this JVM uses, decided once.
 *
 * @param vector whether it is the vector back end
 * @param forced whether the {@code lanestep.backend} property named it
 * @param description the back end, and for the scalar one the reason and the remedy
 */
public record BackendChoice(boolean vector, boolean forced, String description) {
  private static final String PROPERTY = "lanestep.backend";
  private static final int MIN_BITS = 128;
  private static final System.Logger LOG = System.getLogger("dev.lanestep");

  private static @Nullable BackendChoice chosen;
  private static volatile @Nullable String failure;

  /**
   * The choice.
   *
   * @throws IllegalStateException if the property names a back end that cannot be had
   */
  public static synchronized BackendChoice get() {
    // Not a holder class, whose failure would be a NoClassDefFoundError from the second call on.
    if (chosen == null) {
      chosen = choose(System.getProperty(PROPERTY, ""));
      if (!chosen.vector && !chosen.forced) {
        LOG.log(System.Logger.Level.WARNING, "Lanestep runs " + chosen.description);
      }
    }
    return chosen;
  }

  /** The description, or if a vector loop could not be had after all, why not. */
  public static String describe() {
    String description = get().description;
    return Objects.requireNonNullElse(failure, description);
  }

  /** Reports that a loop stays on its scalar kernel. */
  static void fallBack(String loop, String reason, @Nullable Throwable cause) {
    String description =
        "scalar: the vector loop of %s is not used, as %s. If your own code has vectors of another width than %s bits, set -D%s to that"
            .formatted(loop, reason, Lanes.bits(), Lanes.WIDTH_PROPERTY);
    LOG.log(
        failure == null ? System.Logger.Level.WARNING : System.Logger.Level.DEBUG,
        "Lanestep runs " + description,
        cause);
    failure = description;
  }

  private static BackendChoice choose(String request) {
    if (request.equals("scalar")) {
      return new BackendChoice(
          false, true, "scalar: forced by -D" + PROPERTY + "=scalar; remove it to use SIMD");
    }
    boolean forced = request.equals("vector");
    if (!forced && !request.isEmpty()) {
      throw new IllegalStateException(
          PROPERTY + " must be scalar or vector, but is \"" + request + "\"");
    }
    String width = System.getProperty(Lanes.WIDTH_PROPERTY, "512");
    if (!List.of("128", "256", "512").contains(width)) {
      throw new IllegalStateException(
          Lanes.WIDTH_PROPERTY + " must be 128, 256 or 512, but is \"" + width + "\"");
    }
    String obstacle = obstacle();
    if (obstacle == null) {
      return new BackendChoice(true, forced, "vector, " + Lanes.bits() + "-bit");
    }
    if (forced) {
      throw new IllegalStateException(PROPERTY + "=vector cannot be had: " + obstacle);
    }
    return new BackendChoice(false, false, "scalar: " + obstacle);
  }

  private static @Nullable String obstacle() {
    if (!Kernel.findVectorApi()) {
      return "the Vector API is not loaded; start java with --add-modules jdk.incubator.vector";
    }
    if (System.getProperty("java.vm.name", "").contains("OpenJ9")) {
      return "OpenJ9 does not compile the Vector API well; use a HotSpot JVM";
    }
    if (ModuleLayer.boot().findModule("jdk.management").isEmpty()) {
      return "the JIT's settings cannot be read; add the jdk.management module";
    }
    if (flag("UseCompiler").equals("false")
        || (flag("TieredCompilation").equals("true") && !flag("TieredStopAtLevel").equals("4"))
        || flag("CompilationMode").equals("quick-only")
        || flag("NeverActAsServerClassMachine").equals("true")) {
      return "the C2 compiler is off; remove -Xint, -XX:TieredStopAtLevel or what else disables it";
    }
    if (flag("UseJVMCICompiler").equals("true") && Runtime.version().feature() < 25) {
      return "Graal before 25 does not compile the Vector API well; add -XX:-UseJVMCICompiler";
    }
    if (Lanes.bits() < MIN_BITS) {
      return "vectors have only " + Lanes.bits() + " bits; remove -XX:MaxVectorSize if it is set";
    }
    return null;
  }

  private static String flag(String name) {
    try {
      return ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
          .getVMOption(name)
          .getValue();
    } catch (IllegalArgumentException notInThisJvm) {
      return "";
    }
  }
}
