package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.internal.rule.RateHistory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An optimizer's parameters, each with its own step count, and the plans for those that train. */
public final class Model {
  /** Members that have the same take the same step. */
  private record Past(long steps, RateHistory history) {}

  /** The groups for one recipe and layout. They are costly to make, so each plan reuses them. */
  private final class Groups {
    private final Member like;
    private final List<StepGroup> made = new ArrayList<>();
    private Map<Past, StepGroup> byPast = Map.of();
    private long plan = -1;

    Groups(Member like) {
      this.like = like;
    }

    StepGroup get(int place) {
      if (place == made.size()) {
        made.add(
            like.recipe.formula.hasStages()
                ? new StagedGroup(like.recipe, like.tensor, sites())
                : StepGroup.of(like.recipe, like.tensor, zeroes));
      }
      return made.get(place);
    }

    /** The newest plan's group for a past. One that is new to it is added to its list. */
    StepGroup at(Past past, List<StepGroup> inPlan) {
      if (plan != plansMade) {
        byPast = new HashMap<>();
        plan = plansMade;
      }
      StepGroup group = byPast.get(past);
      if (group == null) {
        group = get(byPast.size());
        group.t = past.steps + 1;
        group.history = past.history;
        byPast.put(past, group);
        inPlan.add(group);
      }
      return group;
    }
  }

  public final List<Member> members;

  private final Map<String, Member> byName = new HashMap<>();
  private final Groups[] groupsOf;
  private final Workers workers;
  private final boolean zeroes;
  private long plansMade;
  private @Nullable Sites sites;

  // Each is made when it is next needed, so that many changes in a row cost one plan.
  private Member @Nullable [] trainable;
  private @Nullable Selection current;
  private @Nullable Selection frozen;

  Model(List<Member> members, Workers workers, boolean zeroes) {
    this.members = members;
    this.workers = workers;
    this.zeroes = zeroes;
    this.groupsOf = new Groups[members.size()];
    Map<List<Object>, Groups> kinds = new HashMap<>();
    for (int i = 0; i < groupsOf.length; i++) {
      Member member = members.get(i);
      member.index = i;
      byName.put(member.tensor.name, member);
      groupsOf[i] =
          kinds.computeIfAbsent(
              List.of(member.recipe, member.tensor.layout), unused -> new Groups(member));
    }
    selectAll();
    frozen();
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
    return member.selected && current != null ? member.steps + current.steps : member.steps;
  }

  public RateHistory history(Member member) {
    return member.selected && current != null ? current.historyOf(member) : member.history;
  }

  /** Lets go of the state at step 0, and of a frozen member's accumulator. Allocates nothing. */
  public void set(Member member, long steps, boolean isFrozen) {
    deselect();
    if (member.frozen != isFrozen) {
      trainable = null;
      frozen = null;
    }
    member.steps = steps;
    member.frozen = isFrozen;
    if (steps == 0) {
      member.dropState();
      member.history = RateHistory.NONE;
    }
    if (isFrozen) {
      member.tensor.dropSum();
    }
  }

  /** Throws unless this thread can use all the memory. */
  public void checkReachable() {
    for (Member member : members) {
      String obstacle = member.tensor.obstacle();
      if (obstacle != null) {
        throw new IllegalStateException(obstacle);
      }
    }
  }

  /** Selects all that train. Any earlier selection's plan may then no longer be run. */
  Selection selectAll() {
    Member[] all = trainable();
    return current != null && current.members == all ? current : selectAnew(all);
  }

  /** Selects those of these that train, each once, at a cost that the others do not add to. */
  Selection select(Member[] used) {
    Arrays.sort(used, Selection.ORDER);
    int count = 0;
    for (Member member : used) {
      if (!member.frozen && (count == 0 || used[count - 1] != member)) {
        used[count++] = member;
      }
    }
    if (count == trainable().length) {
      return selectAll();
    }
    Member[] chosen = Arrays.copyOf(used, count);
    return current != null && Arrays.equals(current.members, chosen) ? current : selectAnew(chosen);
  }

  /** The frozen members, with a plan that is good only for clearing their gradients. */
  Selection frozen() {
    if (frozen == null) {
      Member[] chosen = members.stream().filter(Member::isFrozen).toArray(Member[]::new);
      StepGroup[] groupOf = new StepGroup[chosen.length];
      Arrays.setAll(groupOf, i -> groupsOf[chosen[i].index].get(0));
      frozen = selection(chosen, groupOf, List.of());
    }
    return frozen;
  }

  private Sites sites() {
    if (sites == null) {
      sites = new Sites(workers);
    }
    return sites;
  }

  private Member[] trainable() {
    if (trainable == null) {
      trainable = members.stream().filter(member -> !member.frozen).toArray(Member[]::new);
    }
    return trainable;
  }

  private Selection selectAnew(Member[] chosen) {
    deselect();
    plansMade++;
    List<StepGroup> groups = new ArrayList<>();
    StepGroup[] groupOf = new StepGroup[chosen.length];
    for (int i = 0; i < chosen.length; i++) {
      groupOf[i] =
          groupsOf[chosen[i].index].at(new Past(chosen[i].steps, chosen[i].history), groups);
    }
    current = selection(chosen, groupOf, groups);
    for (Member member : chosen) {
      member.selected = true;
    }
    return current;
  }

  private Selection selection(Member[] chosen, StepGroup[] groupOf, List<StepGroup> groups) {
    Tensor[] tensors = new Tensor[chosen.length];
    Arrays.setAll(tensors, i -> chosen[i].tensor);
    return new Selection(
        chosen, new Plan(tensors, groupOf, groups.toArray(new StepGroup[0]), workers));
  }

  private void deselect() {
    if (current != null) {
      for (int i = 0; i < current.members.length; i++) {
        Member member = current.members[i];
        member.steps += current.steps;
        member.history = current.plan.groupOf[i].history;
        member.selected = false;
      }
      current = null;
    }
  }
}
