package dev.lanestep;

import com.fasterxml.jackson.core.JsonFactory;
import dev.lanestep.contract.ChildJvm;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** What the checkpoint tests run in a JVM of its own: a task's name, then files. */
final class CheckpointChild {
  private static final int PAST_2_GB = (1 << 29) + 1001;
  private static final int BALLAST_BYTES = 100_000;
  private static final int BALLAST_STEP = 10;

  private CheckpointChild() {}

  public static void main(String[] arguments) throws IOException {
    Path file = Path.of(arguments[1]);
    switch (arguments[0]) {
      case "save-forever" -> saveForever(file);
      case "save" -> report(() -> new Countdown().optimizer.save(file));
      case "load" -> {
        for (String name : Arrays.copyOfRange(arguments, 1, arguments.length)) {
          report(() -> new Countdown().optimizer.load(Path.of(name)));
        }
      }
      case "resume" -> {
        StatePrecision precision = StatePrecision.valueOf(arguments[2]);
        new CheckpointRun(AdamW.defaults(), precision, 301).load(file).run(4, 9).save(file);
        System.out.println(Backend.describe());
      }
      case "headroom" -> printHeadroom(file);
      case "long-name" -> {
        // Past the limit that later versions of Jackson put on names.
        Optimizer optimizer = sgd(Parameter.of("w".repeat(100_000), new float[1], new float[1]));
        optimizer.save(file);
        report(() -> optimizer.load(file));
        System.out.println(new JsonFactory().version());
      }
      case "hook" -> saveWhileShuttingDown(file);
      case "starve" -> loadWhileStarved(file);
      case "huge" -> roundTripHugeTensor(file);
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }

  /** The command that runs this class, without the incubator module. */
  static List<String> command(String heap, Object... arguments) {
    List<String> command =
        ChildJvm.command(
            CheckpointChild.class,
            "-Xmx" + heap,
            "-XX:MaxDirectMemorySize=4m",
            "-XX:-UsePerfData",
            "-XX:TieredStopAtLevel=1",
            "-Dlanestep.backend=scalar");
    Arrays.stream(arguments).map(Object::toString).forEach(command::add);
    return command;
  }

  /** A megabyte of weights that all equal minus the step count, so a mixed file would show. */
  static final class Countdown {
    final float[] weights = new float[1 << 18];
    final Optimizer optimizer;

    Countdown() {
      float[] gradient = new float[weights.length];
      Arrays.fill(gradient, 1);
      optimizer = sgd(Parameter.of("w", weights, gradient));
    }
  }

  /** Prints each step count once it is saved. */
  private static void saveForever(Path file) throws IOException {
    Optimizer optimizer = new Countdown().optimizer;
    optimizer.load(file);
    while (!System.out.checkError()) {
      optimizer.step();
      optimizer.save(file);
      System.out.println(optimizer.stepCount());
    }
  }

  /** Goes on stepping while the hook saves. */
  private static void saveWhileShuttingDown(Path file) {
    Optimizer optimizer = new Countdown().optimizer;
    Runtime.getRuntime().addShutdownHook(new Thread(() -> report(() -> optimizer.save(file))));
    while (true) {
      optimizer.step();
      if (optimizer.stepCount() == 10) {
        new Thread(() -> System.exit(0)).start();
      }
    }
  }

  /** The file has 4 MB of accumulated rows, for which the loading optimizer has no room yet. */
  private static void loadWhileStarved(Path file) throws IOException {
    int rows = 1000;
    float[] weights = new float[rows * rows];
    RowGradient<float[]> gradient = RowGradient.ofFloats(rows, rows);
    Parameter table = Parameter.ofRows("table", weights, gradient);
    Optimizer saved = sgd(table);
    saved.step();
    for (int row = 0; row < rows; row++) {
      gradient.add(row, weights, 0);
    }
    saved.accumulate(1);
    saved.save(file);
    saved.load(file); // Loads the classes.
    gradient.clear();
    weights[0] = 7;
    Optimizer starved = sgd(table);
    Runnable checkUntouched =
        () -> {
          if (weights[0] != 7 || starved.stepCount(table) != 0) {
            Runtime.getRuntime().halt(1);
          }
        };
    double freed = headroom(() -> starved.load(file), checkUntouched);
    System.out.println("ran out: " + (freed > 2));
    Path again = file.resolveSibling("again");
    starved.save(again);
    System.out.println("the same file: " + (Files.mismatch(file, again) < 0));
  }

  private static void roundTripHugeTensor(Path file) throws IOException {
    float[] weights = new float[PAST_2_GB];
    float[] after = {7};
    for (int i = 0; i < weights.length; i++) {
      weights[i] = Float.intBitsToFloat(i);
    }
    Optimizer optimizer =
        sgd(
            Parameter.of("huge", weights, new float[PAST_2_GB]),
            Parameter.of("after", after, new float[1]));
    optimizer.save(file);
    Arrays.fill(weights, -1);
    after[0] = -1;
    optimizer.load(file);
    int wrong = 0;
    for (int i = 0; i < weights.length; i++) {
      wrong += Float.floatToRawIntBits(weights[i]) == i ? 0 : 1;
    }
    System.out.println(wrong + " wrong, then " + after[0]);
  }

  private static void printHeadroom(Path file) throws IOException {
    Optimizer.Builder builder = Optimizer.builder(AdamW.defaults()).learningRate(1);
    Parameter[] parameters = new Parameter[10_000];
    Arrays.setAll(
        parameters, i -> Parameter.of("layers." + i + ".weight", new float[4], new float[4]));
    Optimizer optimizer = builder.threads(1).add(parameters).build();
    for (Call call : List.<Call>of(() -> optimizer.save(file), () -> optimizer.load(file))) {
      call.run(); // Loads the classes.
      optimizer.step();
      System.out.println(headroom(call, () -> {}));
    }
  }

  /** Fills the heap, frees it in steps until the call succeeds, and returns the megabytes freed. */
  private static double headroom(Call call, Runnable afterFailure) throws IOException {
    byte[][] ballast = new byte[(int) (Runtime.getRuntime().maxMemory() / BALLAST_BYTES)][];
    int filled = 0;
    try {
      for (; filled < ballast.length; filled++) {
        ballast[filled] = new byte[BALLAST_BYTES];
      }
    } catch (OutOfMemoryError full) {
      // As intended.
    }
    for (int freed = BALLAST_STEP; ; freed += BALLAST_STEP) {
      Arrays.fill(ballast, filled - freed, filled, null);
      try {
        call.run();
        return freed * BALLAST_BYTES / 1e6;
      } catch (OutOfMemoryError tooLittle) {
        afterFailure.run();
      } finally {
        Reference.reachabilityFence(ballast);
      }
    }
  }

  private static Optimizer sgd(Parameter... parameters) {
    return Optimizer.builder(Sgd.defaults()).learningRate(1).add(parameters).build();
  }

  private interface Call {
    void run() throws IOException;
  }

  private static void report(Call call) {
    try {
      call.run();
      System.out.println("done");
    } catch (IOException e) {
      System.out.println(e.getMessage());
    }
  }
}
