package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.Form;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A group whose rule has {@link Stage}s. Its tensors go one by one, which keeps each in cache. */
final class StagedGroup extends StepGroup {
  private interface Task {
    void run(int task, Tiles tiles);
  }

  private record Job(Tensor tensor, int tasks, long work, Task task) implements Workers.Job {
    @Override
    public void run(int number, Tiles tiles) {
      task.run(number, tiles);
    }

    @Override
    public boolean admitsHelper() {
      return tensor.obstacle() == null;
    }
  }

  private final List<Job> jobs = new ArrayList<>();

  StagedGroup(Recipe recipe, Tensor like) {
    super(recipe, like);
    Arguments.check(
        like.gradient instanceof DenseGradient,
        "%s needs all of the gradient of %s, not some rows",
        recipe.formula.options.rule(),
        like);
  }

  @Override
  void prepareToUpdate(Plan plan, double gain, double norm, boolean accumulated, boolean zeroes) {
    jobs.clear();
    Now now = new Now(rate, t, norm, gain);
    for (int i = 0; i < plan.tensors.length; i++) {
      Tensor tensor = plan.tensors[i];
      if (plan.groupOf[i] == this) {
        Memory gradient = tensor.source(accumulated).values();
        Stage.Site site = new Stage.Site(tensor.shape, tensor.weights, gradient, tensor.state);
        recipe.formula.stages(now, site).forEach(stage -> add(stage, tensor, gradient, now));
        if (zeroes && !accumulated) {
          eachChunk(tensor, gradient, (chunk, tiles) -> tensor.gradient.clear(chunk, chunk + 1));
        }
      }
    }
    jobs.forEach(job -> plan.reserveTiles(job.tensor, plan.workers.threadsFor(job.work)));
  }

  @Override
  void update(Tensor tensor, int at, Memory gradient, int gradientAt, int count, Tiles tiles) {}

  @Override
  void finishUpdate(Workers workers) {
    for (int i = 0; i < jobs.size(); i++) {
      workers.run(jobs.get(i), jobs.get(i).tasks, jobs.get(i).work);
    }
    jobs.clear();
  }

  private void add(Stage stage, Tensor tensor, Memory gradient, Now now) {
    if (stage instanceof Stage.Tasks tasks) {
      jobs.add(
          new Job(tensor, tasks.count(), tasks.work(), (task, tiles) -> tasks.task().accept(task)));
    } else if (stage instanceof Stage.Norm norm) {
      Memory values = norm.values();
      Norms norms = Norms.in(values);
      double[] each = new double[Chunks.count(values.length)];
      eachChunk(
          tensor,
          values,
          (chunk, tiles) -> each[chunk] = norms.ofChunk(values, chunk, values.length, tiles));
      jobs.add(
          new Job(
              tensor,
              1,
              0,
              (task, tiles) -> norm.result()[norm.index()] = Norms.combine(each, 0, each.length)));
    } else if (stage instanceof Stage.Elements loop) {
      addLoop(loop, tensor, loop.second() == gradient, now);
    }
  }

  private void addLoop(Stage.Elements stage, Tensor tensor, boolean readsGradient, Now now) {
    List<Memory> all = Arrays.asList(tensor.state);
    double[] own =
        Arrays.stream(stage.state()).mapToDouble(array -> thresholds[all.indexOf(array)]).toArray();
    long flags = readsGradient ? flags(now) : flags(now) & Form.FLUSHES;
    Loop loop =
        Loop.of(stage.scalars(), flags | Loop.layout(stage.first(), stage.second(), stage.state()));
    Adjustments adjustments = adjustments(now, own);
    int length = stage.first().length;
    eachChunk(
        tensor,
        stage.first(),
        (chunk, tiles) -> {
          int at = Chunks.start(chunk, length);
          int count = Chunks.start(chunk + 1, length) - at;
          loop.run(
              stage.scalars(),
              adjustments,
              stage.first(),
              at,
              stage.second(),
              at,
              stage.state(),
              count,
              tiles);
        });
  }

  private void eachChunk(Tensor tensor, Memory memory, Task task) {
    jobs.add(new Job(tensor, Chunks.count(memory.length), 2L * memory.length, task));
  }
}
