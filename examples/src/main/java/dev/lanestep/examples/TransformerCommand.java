package dev.lanestep.examples;

import static dev.lanestep.examples.TransformerTraining.SIZE;

import dev.lanestep.AveragedWeights;
import dev.lanestep.Parameter;
import dev.lanestep.StatePrecision;
import dev.lanestep.Weights;
import dev.lanestep.examples.TransformerTraining.Method;
import dev.lanestep.examples.TransformerTraining.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jfree.chart.axis.NumberAxis;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Trains a transformer on a text: shows progress, saves on Ctrl-C, resumes, plots and samples. */
@Command(
    name = "transformer",
    description = "Trains a character-level transformer on a text.",
    showDefaultValues = true)
@SuppressWarnings("FieldCanBeFinal") // Picocli sets the options.
final class TransformerCommand implements Callable<Integer> {
  private static final int REPORTS = 15;
  private static final float TEMPERATURE = 0.7f;

  @Option(names = "--text", description = "UTF-8 files, or folders of .md and .java files.")
  private List<Path> texts = Text.DEFAULT_SOURCES;

  @Option(names = "--folder", description = "Where the run is saved, and resumed from.")
  private Path folder = Path.of("target", "transformer");

  @Option(names = "--weights", description = "A safetensors file to start a new run from.")
  private @Nullable Path start;

  @Option(names = "--rule", description = "One of ${COMPLETION-CANDIDATES}.")
  private Method method = Method.ADAMW;

  @Option(names = "--state", description = "One of ${COMPLETION-CANDIDATES}.")
  private StatePrecision state = StatePrecision.FULL;

  @Option(names = "--steps", description = "The length of the run.")
  private int steps = 1500;

  @Option(names = "--seed", description = "Decides the first weights, the batches and the sample.")
  private long seed = 1;

  @Option(names = "--sample", description = "How many characters to write at the end.")
  private int sampleLength = 400;

  @Mixin private Pictures pictures = new Pictures();

  private volatile boolean stopping;

  @Override
  public Integer call() {
    // Ctrl-C runs this hook, which holds the JVM until the step has ended and the run is saved.
    CompletableFuture<Void> saved = new CompletableFuture<>();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  stopping = true;
                  saved.join();
                }));
    try {
      run();
      return 0;
    } catch (IOException e) {
      System.err.println(e.getClass() == IOException.class ? e.getMessage() : e);
      return 1;
    } finally {
      saved.complete(null);
    }
  }

  private void run() throws IOException {
    if (steps < 0 || sampleLength < 0) {
      throw new IOException("--steps and --sample must not be negative");
    }
    Text text = new Text(Text.read(texts), SIZE.context() + 1);
    var run = new TransformerTraining(text, new Settings(method, state, steps, seed));
    System.out.printf(
        "%,d characters of %d kinds; %,d weights; %s with %s state%n",
        text.length,
        text.alphabet.length,
        run.model.parameters.stream().mapToInt(Parameter::length).sum(),
        method,
        state);

    Path checkpoint = Files.createDirectories(folder).resolve("run.safetensors");
    begin(run, checkpoint);
    train(run, checkpoint);
    if (stopping) {
      System.out.printf("saved at step %d; run again to resume%n", run.optimizer.stepCount());
      return;
    }
    Path weights = folder.resolve("weights.safetensors");
    System.out.printf("held-out loss %.6f%n", run.heldOutLoss());
    AveragedWeights averaged = run.useResult();
    try (averaged) {
      Weights.save(weights, run.model.parameters);
      System.out.println("weights: " + weights);
      plot(run.curve);
      System.out.printf("sample:%n%s%n", sample(run.model, text));
    }
  }

  private void begin(TransformerTraining run, Path checkpoint) throws IOException {
    if (Files.notExists(checkpoint)) {
      if (start != null) {
        Weights.load(start, run.model.parameters);
      }
      System.out.printf("step %5d/%d  held-out loss %.3f%n", 0, steps, run.evaluate());
      return;
    }
    try {
      if (start != null) {
        throw new IOException("--weights starts a new run; leave it out to resume this one");
      }
      run.resume(checkpoint);
    } catch (IOException e) {
      throw new IOException(
          "cannot resume from %s: %s%nDelete that folder, or choose another --folder."
              .formatted(folder, e.getMessage()),
          e);
    }
    System.out.printf("resumed at step %d%n", run.optimizer.stepCount());
  }

  private void train(TransformerTraining run, Path checkpoint) throws IOException {
    long began = System.nanoTime();
    while (run.optimizer.stepCount() < steps && !stopping) {
      double loss = run.step();
      long step = run.optimizer.stepCount();
      if (step % (steps / REPORTS + 1) == 0 || step == steps) {
        System.out.printf(
            "step %5d/%d  held-out loss %.3f  on the batch %.3f  %3.0f s%n",
            step, steps, run.evaluate(), loss, (System.nanoTime() - began) / 1e9);
        run.save(checkpoint); // Against a crash, which runs no hook.
      }
    }
    run.save(checkpoint);
  }

  private void plot(List<double[]> curve) {
    NumberAxis loss = new NumberAxis("held-out loss, in nats a character");
    Chart chart = new Chart("A transformer learns a text", new NumberAxis("step"), loss);
    chart.line("", Chart.COLOURS.get(0), 2.5f, curve);
    pictures.save("transformer", List.of(chart), 1, 640, 360);
  }

  /** Goes on from the first character that was held out. */
  private String sample(Transformer model, Text text) {
    Random dice = new Random(seed);
    int[] written = Arrays.copyOf(text.heldOut.get(0), sampleLength);
    for (int i = 1; i < written.length; i++) {
      written[i] = model.next(Arrays.copyOf(written, i), TEMPERATURE, dice);
    }
    return text.decode(written);
  }
}
