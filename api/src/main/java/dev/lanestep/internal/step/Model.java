package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.parallel.Workers;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An optimizer's parameters, each with its own step count, and the plan for those that train. */
public final class Model {
  /** A parameter inside an optimizer. */
  public static final class Member {
    public final Tensor tensor;
    public final Recipe recipe;

    /** The steps that it had taken when the plan was made. */
    private long steps;

    private boolean frozen;

    public Member(Tensor tensor, Recipe recipe) {
      this.tensor = tensor;
      this.recipe = recipe;
    }

    public boolean isFrozen() {
      return frozen;
    }
  }

  private record Plans(Plan training, Plan frozen) {}

  public final List<Member> members;

  private final Map<String, Member> byName = new HashMap<>();
  private final Workers workers;
  private final boolean zeroes;
  private @Nullable Plans plans;

  /** Counted here, as counting in every member would be a pass of its own. */
  private long stepsUnderPlan;

  Model(List<Member> members, Workers workers, boolean zeroes) {
    this.members = members;
    this.workers = workers;
    this.zeroes = zeroes;
    members.forEach(member -> byName.put(member.tensor.name, member));
    plans();
  }

  /** The member with this name and these weights. */
  public Member member(String name, Memory weights) {
    Member member = byName.get(name);
    if (member == null || member.tensor.weights != weights) {
      throw Arguments.refusal("parameter \"%s\" was not added to this optimizer", name);
    }
    return member;
  }

  public long steps(Member member) {
    return member.frozen ? member.steps : member.steps + stepsUnderPlan;
  }

  /** Allocates nothing. The next call plans again, so that many changes in a row cost one plan. */
  public void set(Member member, long steps, boolean frozen) {
    for (int i = 0; plans != null && i < members.size(); i++) {
      members.get(i).steps = steps(members.get(i));
    }
    plans = null;
    stepsUnderPlan = 0;
    member.steps = steps;
    member.frozen = frozen;
  }

  /** Throws unless this thread can use all the memory. */
  public void checkReachable() {
    plans().training.checkReachable();
    plans().frozen.checkReachable();
  }

  Plan plan() {
    return plans().training;
  }

  void clearFrozenGradients() {
    plans().frozen.run(Plan.Pass.CLEAR, false, false);
  }

  void countStep() {
    stepsUnderPlan++;
    for (StepGroup group : plan().groups) {
      group.t++;
    }
  }

  private Plans plans() {
    if (plans == null) {
      plans = new Plans(planFor(false), planFor(true));
    }
    return plans;
  }

  private Plan planFor(boolean frozen) {
    List<Member> chosen = members.stream().filter(member -> member.frozen == frozen).toList();
    Map<List<Object>, StepGroup> groups = new LinkedHashMap<>();
    Tensor[] tensors = new Tensor[chosen.size()];
    StepGroup[] groupOf = new StepGroup[tensors.length];
    for (int i = 0; i < tensors.length; i++) {
      Member member = chosen.get(i);
      tensors[i] = member.tensor;
      groupOf[i] =
          groups.computeIfAbsent(
              List.of(member.recipe, member.tensor.layout, member.steps),
              unused -> new StepGroup(member.recipe, member.tensor, member.steps + 1, zeroes));
    }
    return new Plan(tensors, groupOf, groups.values().toArray(new StepGroup[0]), workers);
  }
}
