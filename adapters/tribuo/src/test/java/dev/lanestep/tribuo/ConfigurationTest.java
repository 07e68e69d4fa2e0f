package dev.lanestep.tribuo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.tribuo.math.optimisers.SGD.Momentum.NESTEROV;

import com.oracle.labs.mlrg.olcut.config.ConfigurationManager;
import com.oracle.labs.mlrg.olcut.provenance.ProvenanceUtil;
import dev.lanestep.tribuo.Data.Density;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.tribuo.Dataset;
import org.tribuo.Model;
import org.tribuo.classification.Label;
import org.tribuo.classification.sgd.linear.LinearSGDModel;
import org.tribuo.classification.sgd.linear.LinearSGDTrainer;
import org.tribuo.classification.sgd.objectives.LogMulticlass;
import org.tribuo.math.StochasticGradientOptimiser;

/** OLCUT's configuration files, provenance, and saved models. */
class ConfigurationTest {
  @TempDir Path folder;

  private final Dataset<Label> data = new Data(3, 12, Density.MIXED, 6, 0.2).labelled(20);

  @ParameterizedTest
  @MethodSource("dev.lanestep.tribuo.Twins#rules")
  void aSavedModelsProvenanceRebuildsItsTrainer(Twins twins) throws IOException {
    LinearSGDModel model = train(twins.ours().withThreads(1));
    Path file = folder.resolve("model.tribuo");
    model.serializeToFile(file);

    LinearSGDModel loaded = (LinearSGDModel) Model.deserializeFromFile(file);
    assertThat(loaded.getProvenance()).isEqualTo(model.getProvenance());
    assertThat(weights(loaded)).isEqualTo(weights(model));

    try (ConfigurationManager manager = new ConfigurationManager()) {
      manager.addConfiguration(
          ProvenanceUtil.extractConfiguration(loaded.getProvenance().getTrainerProvenance()));
      LinearSGDModel again = manager.lookupAll(LinearSGDTrainer.class).get(0).train(data);
      assertThat(weights(again)).isEqualTo(weights(model));
      assertThat(again.getProvenance().getTrainerProvenance())
          .isEqualTo(model.getProvenance().getTrainerProvenance());
    }
  }

  @Test
  void aSavedModelLoadsWithoutLanestep() throws Exception {
    Path file = folder.resolve("model.tribuo");
    List<URL> tribuoAlone = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (entry.endsWith(".jar") && !Path.of(entry).getFileName().toString().contains("lanestep")) {
        tribuoAlone.add(Path.of(entry).toUri().toURL());
      }
    }
    try (URLClassLoader loader =
        new URLClassLoader(tribuoAlone.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      assertThatThrownBy(() -> loader.loadClass(LanestepSGD.class.getName()))
          .isInstanceOf(ClassNotFoundException.class);
      Method load =
          loader.loadClass(Model.class.getName()).getMethod("deserializeFromFile", Path.class);
      for (Twins twins : Twins.rules()) {
        train(twins.ours()).serializeToFile(file);
        assertThat(load.invoke(null, file)).asString().contains(twins.ours().getClass().getName());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "AdaGrad, LanestepAdaGrad, initialLearningRate=0.5",
    "RMSProp, LanestepRMSProp, initialLearningRate=0.5",
    "Adam, LanestepAdam, ''",
    "AdaDelta, LanestepAdaDelta, ''",
    "SimpleSGD, LanestepSGD, initialLearningRate=0.5 useMomentum=STANDARD"
  })
  void hasTribuosPropertiesAndDefaults(String tribuos, String ours, String properties)
      throws IOException {
    var expected = configure("org.tribuo.math.optimisers." + tribuos, properties).getProvenance();
    var actual = configure("dev.lanestep.tribuo." + ours, properties).getProvenance();

    Map<String, Object> shared = new HashMap<>(actual.getConfiguredParameters());
    shared.remove("threads");
    shared.remove("rateDecay");
    assertThat(shared).isEqualTo(expected.getConfiguredParameters());
  }

  @Test
  void aFileSetsTheRateDecayAndThreads() throws IOException {
    String properties = "initialLearningRate=0.5 useMomentum=NESTEROV rho=0.9 rateDecay=SQRT";
    StochasticGradientOptimiser configured =
        configure(LanestepSGD.class.getName(), properties + " threads=1");

    assertThat(configured.getProvenance())
        .isEqualTo(LanestepSGD.getSqrtDecaySGD(0.5, 0.9, NESTEROV).withThreads(1).getProvenance());
    assertThat(configured)
        .hasToString(
            "LanestepSGD{initialLearningRate=0.5, rateDecay=SQRT, rho=0.9, threads=1,"
                + " useMomentum=NESTEROV}");
  }

  @Test
  void aBadFileIsRefused() {
    String type = LanestepRMSProp.class.getName();
    assertThatThrownBy(() -> configure(type, "rho=0.5"))
        .hasMessageContaining("initialLearningRate");
    assertThatThrownBy(() -> configure(type, "initialLearningRate=1 rho=1"))
        .hasStackTraceContaining("rho must be at least 0 and below 1, but is 1.0");
    String cubic = "initialLearningRate=1 useMomentum=NONE rateDecay=CUBIC";
    assertThatThrownBy(() -> configure(LanestepSGD.class.getName(), cubic))
        .hasStackTraceContaining("rateDecay must be NONE, LINEAR or SQRT, but is CUBIC");
  }

  @Test
  void badArgumentsAreRefusedByName() {
    assertRefused(() -> new LanestepAdaGrad(-1), "initialLearningRate");
    assertRefused(() -> new LanestepAdaGrad(1, 0), "epsilon");
    assertRefused(() -> new LanestepAdaGrad(1, 1, -1), "initial");
    assertRefused(() -> new LanestepRMSProp(Double.NaN, 0.9), "initialLearningRate");
    assertRefused(() -> new LanestepRMSProp(1, 0.9, 1, -1), "decay");
    assertRefused(() -> new LanestepAdam(Double.POSITIVE_INFINITY, 1), "initialLearningRate");
    assertRefused(() -> new LanestepAdam(1, 0.9, 1, 1), "betaTwo");
    assertRefused(() -> new LanestepAdaDelta(1, 1e-6), "rho");
    assertRefused(() -> LanestepSGD.getSimpleSGD(-1), "initialLearningRate");
    assertRefused(() -> LanestepSGD.getSimpleSGD(1, 1, NESTEROV), "rho");
    assertRefused(() -> new LanestepAdam().withThreads(-1), "threads");
  }

  private static void assertRefused(ThrowingCallable construction, String name) {
    assertThatIllegalArgumentException().isThrownBy(construction).withMessageContaining(name);
  }

  /** Reads a file with one component, whose properties are given as {@code a=1 b=2}. */
  private StochasticGradientOptimiser configure(String type, String properties) throws IOException {
    String xml =
        "<config><component name='optimiser' type='%s'>%s</component></config>"
            .formatted(
                type, properties.replaceAll("(\\w+)=(\\S+)", "<property name='$1' value='$2'/>"));
    Path file = Files.writeString(folder.resolve("config.xml"), xml);
    try (ConfigurationManager manager = new ConfigurationManager(file.toString())) {
      return (StochasticGradientOptimiser) manager.lookup("optimiser");
    }
  }

  private LinearSGDModel train(StochasticGradientOptimiser optimiser) {
    return new LinearSGDTrainer(new LogMulticlass(), optimiser, 2, 5).train(data);
  }

  private static double[] weights(LinearSGDModel model) {
    return Tensors.flatten(model.getWeightsCopy());
  }
}
