// RUN: tenon-opt %s --split-input-file -p tenon-partition | filecheck %s

// The count ends the first engine, and reaches the second as a shape input.
// CHECK: func.func private @main_engine0
// CHECK: trt.cumulative
// CHECK: func.func private @main_engine1
// CHECK: trt.slice
// CHECK: func.func @main
// CHECK-NEXT: func.call @main_engine0
// CHECK-NEXT: tenon.dims {{.*}}element(0, 0){{.*}} {tenon.host = "a shape input"}
// CHECK-NEXT: func.call @main_engine1
func.func @main(%mask: tensor<5xi1>) -> tensor<?xi64> {
  %positions = tenon.nonzero %mask : (tensor<5xi1>) -> tensor<?xi64>
  return %positions : tensor<?xi64>
}

// -----

// CHECK: func.func private @main_engine0{{.*}} tensor<i32> {tenon.name = "tenon.status"})
// CHECK: trt.check %{{\w+}} problems = ["{{.*}}: an index is out of range for an axis of size 5"]
func.func @main(%x: tensor<5xf32>, %i: tensor<2xi64>) -> tensor<2xf32> {
  %y = tenon.gather %x, %i axis = 0 : (tensor<5xf32>, tensor<2xi64>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK: tenon.exp %x {tenon.host = "TensorRT has no EXP for f64"}
func.func @main(%x: tensor<5xf64>) -> tensor<5xf64> {
  %y = tenon.exp %x : (tensor<5xf64>) -> tensor<5xf64>
  return %y : tensor<5xf64>
}
