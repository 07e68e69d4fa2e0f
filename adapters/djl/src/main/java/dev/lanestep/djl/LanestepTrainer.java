package dev.lanestep.djl;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.SymbolBlock;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.TrainingConfig;
import dev.lanestep.AveragedWeights;
import dev.lanestep.LoadReport;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.StepResult;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A DJL trainer whose step is one step of a Lanestep {@link Optimizer} over the whole model, on the
 * PyTorch engine's CPU device.
 *
 * <pre>{@code
 * LanestepTrainer trainer = LanestepTrainer.of(model, config, parameters ->
 *     Optimizer.builder(AdamW.defaults()).learningRate(1e-3).clipNorm(1).add(parameters));
 * trainer.initialize(inputShape);
 * EasyTrain.fit(trainer, epochs, training, validation);
 * trainer.save(file);
 * }</pre>
 *
 * <p>The methods that it adds to DJL's throw {@link IllegalStateException}, as does a step, if the
 * trainer or the model is closed, or if the model has been given other parameters or arrays. Calls
 * of them from several threads take turns.
 */
public final class LanestepTrainer extends Trainer {
  private final Function<List<Parameter>, Optimizer.Builder> describe;

  /** Made at first use, as until then weights are often replaced, which moves their memory. */
  private @Nullable BoundModel bound;

  /** Made at first use, which may be by a listener while the superclass is being constructed. */
  private @Nullable RunningStatistics running;

  private StepResult lastStep = new StepResult(false, Double.NaN, Double.NaN);
  private boolean hasWarnedOfBuffers;

  private LanestepTrainer(
      Model model, TrainingConfig config, Function<List<Parameter>, Optimizer.Builder> describe) {
    super(model, config);
    this.describe = describe;
    running().keep(parameters());
    getManager().attachUncappedInternal("lanestep", unbinding(new WeakReference<>(this)));
  }

  /**
   * For when only the model is closed. It is weak, so that DJL can finalize a forgotten trainer.
   */
  private static AutoCloseable unbinding(WeakReference<LanestepTrainer> reference) {
    return () -> {
      LanestepTrainer trainer = reference.get();
      if (trainer != null) {
        trainer.unbind();
      }
    };
  }

  /**
   * Takes the place of {@code model.newTrainer(config)}.
   *
   * @param config without an optimizer of its own
   * @param describe is given the model's parameters at first use, with DJL's names and shapes, and
   *     must add them all. Tied ones come once, and running statistics not at all. The trainer
   *     clears gradients whatever the builder says.
   * @throws IllegalArgumentException if the config has an optimizer, or a device but the CPU
   * @throws IllegalStateException for a version of DJL that lacks something that is needed
   */
  public static LanestepTrainer of(
      Model model, TrainingConfig config, Function<List<Parameter>, Optimizer.Builder> describe) {
    Objects.requireNonNull(describe, "describe");
    if (!Arrays.equals(config.getDevices(), new Device[] {Device.cpu()})) {
      throw new IllegalArgumentException(
          "Lanestep trains on the CPU alone, not on " + Arrays.toString(config.getDevices()));
    }
    if (!Versions.guard(() -> new Settings(config.getOptimizer()).isConfigDefault())) {
      throw new IllegalArgumentException(
          "The config's optimizer would be ignored: remove optOptimizer, and describe it to the"
              + " builder");
    }
    Versions.guard(() -> JavaMemory.address(ByteBuffer.allocateDirect(1))); // Loads JNA.
    // Only newTrainer sets initializers and thaws a loaded model. No listener hears of this one.
    DefaultTrainingConfig initializers = new DefaultTrainingConfig(config.getLossFunction());
    initializers.getInitializers().addAll(config.getInitializers());
    model.newTrainer(initializers.optDevices(config.getDevices())).close();
    return new LanestepTrainer(model, config, describe);
  }

  @Override
  public synchronized void initialize(Shape... shapes) {
    super.initialize(shapes);
    running().keep(parameters());
  }

  /** Begins a batch, unless one is waiting for its step. */
  @Override
  public synchronized GradientCollector newGradientCollector() {
    if (!running().isInBatch()) {
      running().beginBatch(parameters());
    }
    return super.newGradientCollector();
  }

  /**
   * Updates all parameters that are not frozen, or none of them, and clears their gradients.
   *
   * @throws ArithmeticException for a bad gradient, unless the builder says otherwise; as after a
   *     skip, gradients are cleared and running statistics put back, so training can go on
   * @throws IllegalArgumentException for an array or a description that cannot be used
   */
  @Override
  public synchronized void step() {
    long begin = System.nanoTime();
    lastStep = bound().step();
    addMetric("step", begin);
  }

  /** What the last step that returned did. Before the first it is not applied, and has NaNs. */
  public synchronized StepResult lastStep() {
    return lastStep;
  }

  /** How many steps have been applied, with those of a checkpoint that was loaded. */
  public synchronized long stepCount() {
    return bound().optimizer.stepCount();
  }

  /** As {@link Optimizer#setRateScale}. */
  public synchronized void setRateScale(double scale) {
    bound().optimizer.setRateScale(scale);
  }

  /** As {@link Optimizer#restartSchedule}. */
  public synchronized void restartSchedule() {
    bound().optimizer.restartSchedule();
  }

  /**
   * As {@link Optimizer#useAveragedWeights}: the model has the averaged weights until the result is
   * closed. Running statistics stay those of training.
   */
  public synchronized Averaged useAveragedWeights() {
    BoundModel model = bound();
    model.read();
    AveragedWeights averaged = model.optimizer.useAveragedWeights();
    model.write();
    return () -> {
      synchronized (this) {
        model.read();
        averaged.close();
        model.write();
      }
    };
  }

  /** While this is open, a model holds its averaged weights. */
  public interface Averaged extends AutoCloseable {
    /** Puts the training weights back, bit for bit. */
    @Override
    void close();
  }

  /** As {@link #save(Path, Map)}, without metadata. */
  public void save(Path path) throws IOException {
    save(path, Map.of());
  }

  /**
   * As {@link Optimizer#save(Path, Map)}, with the running statistics of DJL's batch norm.
   * Gradients are not saved, and between {@link #newGradientCollector} and the step the statistics
   * are those from before the batch, so a resumed run repeats that batch.
   */
  public synchronized void save(Path path, Map<String, String> metadata) throws IOException {
    readLastStep().optimizer.save(path, metadata);
    if (!hasWarnedOfBuffers && hasTorchScript(getModel().getBlock())) {
      hasWarnedOfBuffers = true;
      Log.warn(
          "DJL hides a TorchScript model's buffers, such as running statistics, so the checkpoint"
              + " lacks them, and a load leaves them as they are");
    }
  }

  private static boolean hasTorchScript(Block block) {
    return block instanceof SymbolBlock
        || block.getChildren().values().stream().anyMatch(LanestepTrainer::hasTorchScript);
  }

  /**
   * As {@link Optimizer#load}, into the model's arrays. It freezes what was frozen at the save, and
   * clears all gradients.
   */
  public synchronized LoadReport load(Path path) throws IOException {
    LoadReport report = readLastStep().optimizer.load(path);
    bound().finishLoad();
    return report;
  }

  /** As {@link #load}, but by {@link Optimizer#loadMatching}. */
  public synchronized LoadReport loadMatching(Path path) throws IOException {
    LoadReport report = readLastStep().optimizer.loadMatching(path);
    bound().finishLoad();
    return report;
  }

  @Override
  public void close() {
    try {
      super.close(); // Its listeners may still save.
    } finally {
      unbind();
    }
  }

  private synchronized void unbind() {
    if (bound != null) {
      bound.abandon();
      bound = null;
    }
  }

  private BoundModel readLastStep() {
    bound().readLastStep();
    return bound();
  }

  private List<ai.djl.nn.Parameter> parameters() {
    return getModel().getBlock().getParameters().values();
  }

  private RunningStatistics running() {
    if (running == null) {
      running = new RunningStatistics();
    }
    return running;
  }

  private BoundModel bound() {
    if (!getManager().isOpen()) { // Closing a model closes its trainers' managers too.
      throw new IllegalStateException("The trainer or its model is closed");
    }
    if (bound == null) {
      bound =
          new BoundModel(
              getModel(), running(), Objects.requireNonNull(describe, "training has not begun"));
    }
    return bound;
  }
}
