package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.weights.NamedWeights;
import dev.lanestep.internal.weights.WeightsLoader;
import dev.lanestep.internal.weights.WeightsWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * Saves and loads weights alone, as the plain safetensors files that PyTorch and other tools use.
 * To resume a run, with its optimizer's state, use {@link Optimizer#save} instead.
 */
public final class Weights {
  private Weights() {}

  /**
   * Writes each parameter's weights under its name, in its shape and type. It replaces an existing
   * file atomically and durably; a failure leaves that file as it was.
   *
   * @throws IOException if writing fails, or if the file exists and a NaN or an infinity would be
   *     new to it
   * @throws IllegalArgumentException if there are no parameters, or two have one name
   * @throws IllegalStateException if the last load of a parameter failed partway
   */
  public static void save(Path path, List<Parameter> parameters) throws IOException {
    save(path, parameters, name -> name);
  }

  /**
   * As {@link #save(Path, List)}, under other names.
   *
   * @param nameInFile gives the file's name for a parameter's
   */
  public static void save(Path path, List<Parameter> parameters, UnaryOperator<String> nameInFile)
      throws IOException {
    WeightsWriter.save(Objects.requireNonNull(path, "path"), named(parameters, nameInFile));
  }

  /**
   * Fills each parameter from the tensor of its name, which may be F32, F64, F16 or BF16. The
   * shapes must be equal, unless the parameter has none. No optimizer's state changes. One that
   * already holds an average of the old weights, its own or {@link ScheduleFreeAdamW}'s, refuses to
   * train, save or use it until {@link Optimizer#resetState} or a load of a checkpoint.
   *
   * <p>All is checked before anything changes. Should reading fail after that, the exception says
   * that the weights need another load. Until then, steps on them and saves of them throw {@link
   * IllegalStateException}.
   *
   * @param path a safetensors file, a checkpoint, or the {@code .json} index of a set of shards
   * @return the file's metadata, and the tensors that were not asked for
   * @throws java.nio.file.NoSuchFileException if there is no such file
   * @throws IOException naming the cause, if the file is damaged, lacks a name or does not fit
   * @throws IllegalArgumentException if there are no parameters, or two share a name or memory
   */
  public static LoadReport load(Path path, List<Parameter> parameters) throws IOException {
    return load(path, parameters, name -> name);
  }

  /**
   * As {@link #load(Path, List)}, for a file with other names.
   *
   * @param nameInFile gives the file's name for a parameter's
   */
  public static LoadReport load(
      Path path, List<Parameter> parameters, UnaryOperator<String> nameInFile) throws IOException {
    Objects.requireNonNull(path, "path");
    try (WeightsLoader loader = new WeightsLoader(path, named(parameters, nameInFile))) {
      loader.prepare();
      LoadReport report = new LoadReport(loader.metadata(), List.of(), loader.unused(), List.of());
      loader.apply();
      return report;
    }
  }

  private static List<NamedWeights> named(
      List<Parameter> parameters, UnaryOperator<String> nameInFile) {
    Arguments.check(!parameters.isEmpty(), "the list of parameters is empty");
    Set<String> names = new HashSet<>();
    List<NamedWeights> named = new ArrayList<>();
    for (Parameter parameter : parameters) {
      String name = parameter.name();
      Arguments.check(names.add(name), "%s is listed twice; names must be unique", parameter);
      named.add(
          new NamedWeights(
              name,
              Objects.requireNonNull(
                  nameInFile.apply(name), () -> "the file's name for " + parameter + " is null"),
              parameter.weights,
              Arrays.stream(parameter.shape()).asLongStream().boxed().toList(),
              parameter.hasShape(),
              parameter.locks));
    }
    return named;
  }
}
