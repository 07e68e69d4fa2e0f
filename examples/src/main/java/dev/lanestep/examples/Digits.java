package dev.lanestep.examples;

import dev.lanestep.AdamW;
import dev.lanestep.Backend;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Schedule;
import dev.lanestep.StatePrecision;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;

/** Trains a small network to read handwritten digits, with AdamW on accumulated micro-batches. */
@Command(name = "digits", description = "Trains a network to read handwritten digits.")
final class Digits implements Runnable {
  private static final int EPOCHS = 150;
  private static final int BATCH = 64;
  private static final int MICRO_BATCH = 16;
  private static final int HOLD_OUT_EVERY = 5;

  final List<Image> training = new ArrayList<>();
  final List<Image> heldOut = new ArrayList<>();
  private final List<Long> stepNanos = new ArrayList<>();

  /** Hears of each epoch as it ends. */
  interface Progress {
    void epochEnded(int epoch, double meanLoss);
  }

  Digits() {
    List<Image> images = Image.loadAll();
    for (int row = 1; row <= images.size(); row++) {
      (row % HOLD_OUT_EVERY == 0 ? heldOut : training).add(images.get(row - 1));
    }
  }

  Network train(int epochs, StatePrecision precision, long seed, Progress progress) {
    Random random = new Random(seed);
    Network network = new Network(random);
    long stepsPerEpoch = split(training, BATCH).size();

    Optimizer optimizer =
        Optimizer.builder(AdamW.defaults().withWeightDecay(0.1))
            .learningRate(
                Schedule.cosine(1e-2, 0, (epochs - 1) * stepsPerEpoch).withWarmUp(stepsPerEpoch))
            .add(network.parameters())
            .clipNorm(1.0)
            .zeroGradients(true) // The network adds to its gradients; accumulate clears them.
            .statePrecision(precision)
            .build();

    List<Image> images = new ArrayList<>(training);
    for (int epoch = 1; epoch <= epochs; epoch++) {
      Collections.shuffle(images, random);
      double loss = 0;
      for (List<Image> batch : split(images, BATCH)) {
        for (List<Image> micro : split(batch, MICRO_BATCH)) {
          loss += network.backward(micro);
          optimizer.accumulate(micro.size()); // A short micro-batch counts for less.
        }
        long start = System.nanoTime();
        optimizer.step();
        stepNanos.add(System.nanoTime() - start);
      }
      progress.epochEnded(epoch, loss / images.size());
    }
    return network;
  }

  @Override
  public void run() {
    System.out.println("back end: " + Backend.describe());
    System.out.printf(
        "training on %d images, %d held out; AdamW, batches of %d in micro-batches of %d%n",
        training.size(), heldOut.size(), BATCH, MICRO_BATCH);

    Network network = train(EPOCHS, StatePrecision.FULL, 1, Digits::showProgress);

    // The median, as the first steps run before the JIT has compiled the vector loops.
    Collections.sort(stepNanos);
    System.out.printf(
        "optimizer step: %.1f microseconds for %,d weights (median of %,d steps)%n",
        stepNanos.get(stepNanos.size() / 2) / 1e3,
        network.parameters().stream().mapToInt(Parameter::length).sum(),
        stepNanos.size());
    System.out.printf("held-out accuracy %.1f%%%n", network.accuracy(heldOut));
  }

  private static void showProgress(int epoch, double meanLoss) {
    if (epoch == 1 || epoch % 15 == 0) {
      System.out.printf("epoch %3d/%d  training loss %.4f%n", epoch, EPOCHS, meanLoss);
    }
  }

  /** Cuts the images into runs of the given size; the last may be shorter. */
  private static List<List<Image>> split(List<Image> images, int size) {
    return IntStream.iterate(0, from -> from < images.size(), from -> from + size)
        .mapToObj(from -> images.subList(from, Math.min(from + size, images.size())))
        .toList();
  }
}
