package dev.lanestep.kernel;

import com.sun.management.HotSpotDiagnosticMXBean;
import dev.lanestep.kernel.vector.Lanes;
import java.lang.management.ManagementFactory;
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
  private static @Nullable BackendChoice chosen;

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
        System.getLogger("dev.lanestep")
            .log(System.Logger.Level.WARNING, "Lanestep runs " + chosen.description);
      }
    }
    return chosen;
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
    Module vectorApi = ModuleLayer.boot().findModule("jdk.incubator.vector").orElse(null);
    if (vectorApi == null) {
      return "the Vector API is not loaded; start java with --add-modules jdk.incubator.vector";
    }
    BackendChoice.class.getModule().addReads(vectorApi);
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
