package dev.lanestep;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The memory of one tensor, for an {@link Updater}: weights, gradient, and state in the order of
 * {@link Updater#stateNames}. Operands are immutable views, and may serve any number of calls.
 *
 * <p>The factories throw {@link IllegalArgumentException} if the spans differ in length or type, or
 * share memory.
 */
public final class Operands {
  private static final List<String> STATE_ROLES =
      List.of("first state", "second state", "third state", "further state");

  final Parameter parameter;
  final List<Claim> claims = new ArrayList<>();
  final List<Slice<?>> memory = new ArrayList<>();
  private final Typed<?> typed;

  private record Typed<A>(Storage.Dense<A> storage, CallerState<A> state) {
    Tensor<A> newTensor(Parameter parameter, Cohort cohort) {
      return new DenseTensor<>(parameter, storage, cohort, state);
    }
  }

  private <A> Operands(String name, Slice<A> gradient, @Nullable Slice<?> weights, Span[] state) {
    Storage.Dense<A> storage =
        weights == null
            ? new Storage.Dense<>(gradient, gradient, /* yieldsUpdate= */ true)
            : new Storage.Dense<>(matching(name, "weights", weights, gradient), gradient);
    this.parameter = new Parameter(name, storage);
    if (weights != null) {
      claim("weights", weights);
    }
    claim("gradient", gradient);
    List<Slice<A>> moments = new ArrayList<>(state.length);
    for (Span moment : state) {
      String role = STATE_ROLES.get(Math.min(moments.size(), STATE_ROLES.size() - 1));
      moments.add(matching(name, role, Objects.requireNonNull(moment, role).slice, gradient));
      claim(role, moment.slice);
    }
    Claim.checkDisjoint(claims);
    this.typed = new Typed<>(storage, new CallerState<>(gradient.type, moments));
  }

  /**
   * A tensor whose weights a call updates in place.
   *
   * @param name what error messages call it
   */
  public static Operands of(String name, Span weights, Span gradient, Span... state) {
    return new Operands(name, gradient.slice, weights.slice, state);
  }

  /**
   * A tensor whose weights the caller updates. A call overwrites the gradient with what is to be
   * subtracted from them. A rule with weight decay, which needs the weights, cannot take it.
   *
   * @param name what error messages call it
   */
  public static Operands withoutWeights(String name, Span gradient, Span... state) {
    return new Operands(name, gradient.slice, null, state);
  }

  boolean hasWeights() {
    return !typed.storage.yieldsUpdate();
  }

  int stateCount() {
    return typed.state.count();
  }

  Tensor<?> newTensor(Cohort cohort) {
    return typed.newTensor(parameter, cohort);
  }

  private void claim(String role, Slice<?> slice) {
    claims.add(new Claim(parameter, role, slice.extent()));
    memory.add(slice);
  }

  @SuppressWarnings("unchecked") // The types have been compared.
  private static <A> Slice<A> matching(
      String name, String role, Slice<?> slice, Slice<A> gradient) {
    if (slice.type != gradient.type || slice.length != gradient.length) {
      throw Arguments.refusal(
          "parameter \"%s\" has %s of %d %ss but a gradient of %d %ss",
          name, role, slice.length, slice.type, gradient.length, gradient.type);
    }
    return (Slice<A>) slice;
  }
}
