package dev.lanestep.internal.step;

import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.rule.Formula;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sets a run's training weights aside, for as long as anyone uses the averaged ones. */
public final class Evaluation {
  /** Until the exchange, {@code aside} holds the averaged weights. */
  private record Exchange(Memory weights, Memory aside, WeightsMark mark) {}

  private final Training training;
  private final List<Object> users = new ArrayList<>();
  private List<Exchange> exchanges = List.of();

  Evaluation(Training training) {
    this.training = training;
  }

  boolean isOpen() {
    return !users.isEmpty();
  }

  public void begin(Object user) {
    if (isOpen()) {
      users.add(user);
      return;
    }
    Tiles tiles = new Tiles();
    List<Exchange> prepared = prepare(tiles);
    users.add(user);
    exchanges = prepared;
    for (int i = 0; i < exchanges.size(); i++) {
      Exchange each = exchanges.get(i);
      each.mark.setAside(each.aside);
      swap(each.weights, each.aside, tiles.of(each.weights.type));
    }
  }

  public void end(Object user) {
    if (users.size() == 1 && users.contains(user)) {
      training.model.checkReachable();
      for (int i = 0; i < exchanges.size(); i++) {
        Exchange each = exchanges.get(i);
        each.weights.write(each.aside.base, 0, each.aside.length, 0);
        each.mark.setAside(null);
      }
      exchanges = List.of();
    }
    users.remove(user);
  }

  /** Checks and allocates, and changes nothing. */
  private List<Exchange> prepare(Tiles tiles) {
    List<Member> members = training.model.members;
    if (training.averaging == null
        && members.stream().allMatch(member -> member.recipe.formula.ownAverage() == null)) {
      throw new IllegalStateException(
          "this optimizer has no averaged weights; build it with averageWeights, or with"
              + " ScheduleFreeAdamW");
    }
    training.checkTrainable();
    training.model.checkReachable();
    List<Exchange> prepared = new ArrayList<>();
    for (Member member : members) {
      Memory weights = member.tensor.weights;
      tiles.reserve(weights.type, weights.length, 0);
      Memory averaged = averaged(member, tiles);
      if (averaged != null) {
        prepared.add(new Exchange(weights, averaged, training.markOf(member)));
      }
    }
    return prepared;
  }

  /** Null if they are the weights themselves. */
  private @Nullable Memory averaged(Member member, Tiles tiles) {
    Tensor tensor = member.tensor;
    Formula formula = member.recipe.formula;
    Formula.OwnAverage own = formula.ownAverage();
    if (tensor.average != null) {
      return tensor.average.after(training.steps(), tiles);
    } else if (own == null || training.averaging != null || training.model.steps(member) == 0) {
      return null;
    }
    Memory point = Averaging.copy(tensor.weights);
    Memory target = tensor.state[formula.stateNames().indexOf(own.toward())];
    Averaging.stage(Averaging.approach(own.share(), point.type), point, target)
        .run(point, 0, target, 0, Memory.NONE, point.length, tiles);
    return point;
  }

  private static void swap(Memory one, Memory other, Tiles.OfType tiles) {
    for (int at = 0, count; at < one.length; at += count) {
      count = Math.min(Tiles.LENGTH, one.length - at);
      one.read(at, count, tiles.first().base);
      other.read(at, count, tiles.second().base);
      one.write(tiles.second().base, at, count, 0);
      other.write(tiles.first().base, at, count, 0);
    }
  }
}
