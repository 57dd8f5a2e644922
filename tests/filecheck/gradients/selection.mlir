// RUN: tenon-opt %s -p 'tenon-grad{wrt=x of=y},tenon-optimize' | filecheck %s

// The indices do not repeat, so the scatter needs no reduction.
// CHECK: tenon.top_k
// CHECK: tenon.scatter_nd %{{\w+}}, %{{\w+}}, %{{\w+}} : {{.*}} -> tensor<5xf32>
func.func @main(%x: tensor<5xf32>) -> tensor<2xf32> {
  %k = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  %y, %indices = tenon.top_k %x, %k axis = 0 : (tensor<5xf32>, tensor<1xi64>) -> (tensor<2xf32>, tensor<2xi64>)
  return %y : tensor<2xf32>
}
