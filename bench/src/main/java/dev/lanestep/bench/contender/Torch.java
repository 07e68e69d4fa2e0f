package dev.lanestep.bench.contender;

import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.pytorch.Dispatcher;
import org.bytedeco.pytorch.GenericList;
import org.bytedeco.pytorch.IValue;
import org.bytedeco.pytorch.IValueVector;
import org.bytedeco.pytorch.OperatorHandle;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.TensorList;
import org.bytedeco.pytorch.global.torch;

/** Plumbing for PyTorch's C++ API. Callers hold a PointerScope, which keeps all of this alive. */
final class Torch {
  private Torch() {}

  /** A copy in memory that PyTorch has allocated and aligned itself. */
  static Tensor tensor(float[] values) {
    Tensor tensor = torch.empty(values.length);
    floats(tensor).put(values);
    return tensor;
  }

  static FloatPointer floats(Tensor tensor) {
    return new FloatPointer(tensor.data_ptr());
  }

  /**
   * An operator, called through the dispatcher as many have no Java binding. A {@link
   * DoubleSupplier} among the arguments is read at each call; the others are fixed.
   *
   * @param name with any overload after a dot
   */
  static Runnable operator(String name, Object... arguments) {
    String[] parts = (name + ".").split("\\.", -1);
    OperatorHandle handle = Dispatcher.singleton().findSchemaOrThrow("aten::" + parts[0], parts[1]);
    IValueVector prepared = new IValueVector();
    for (Object argument : arguments) {
      prepared.push_back(box(argument));
    }
    int[] varying =
        IntStream.range(0, arguments.length)
            .filter(i -> arguments[i] instanceof DoubleSupplier)
            .toArray();
    IValueVector stack = new IValueVector();
    return () -> {
      for (int i : varying) {
        try (IValue number = box(arguments[i])) {
          prepared.put(i, number);
        }
      }
      handle.callBoxed(stack.put(prepared)); // A call consumes its stack.
    };
  }

  private static IValue box(Object argument) {
    if (argument instanceof List<?> tensors) {
      TensorList list = new TensorList();
      tensors.forEach(tensor -> list.push_back((Tensor) tensor));
      return new IValue(new GenericList((Pointer) list));
    }
    if (argument instanceof Tensor tensor) {
      return new IValue(tensor);
    }
    if (argument instanceof DoubleSupplier number) {
      return new IValue(number.getAsDouble());
    }
    if (argument instanceof Double number) {
      return new IValue(number.doubleValue());
    }
    return argument instanceof Boolean flag ? new IValue(flag.booleanValue()) : (IValue) argument;
  }
}
