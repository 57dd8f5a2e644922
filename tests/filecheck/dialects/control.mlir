// RUN: ROUNDTRIP

func.func @branch(%c: tensor<i1>, %x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<?xf32> {
  // CHECK:      tenon.if %c ({
  // CHECK-NEXT:   tenon.yield %x : (tensor<2xf32>) -> ()
  // CHECK-NEXT: }, {
  // CHECK-NEXT:   tenon.yield %y : (tensor<3xf32>) -> ()
  // CHECK-NEXT: }) : (tensor<i1>) -> tensor<?xf32>
  %z = tenon.if %c ({
    tenon.yield %x : (tensor<2xf32>) -> ()
  }, {
    tenon.yield %y : (tensor<3xf32>) -> ()
  }) : (tensor<i1>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

func.func @loop(%n: tensor<i64>, %x: tensor<2xf32>) -> tensor<?x2xf32> {
  %row = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  // CHECK:      tenon.loop %n, %x, %row reverse = true ({
  // CHECK-NEXT: ^bb0(%i: tensor<i64>, %h: tensor<2xf32>):
  // CHECK-NEXT:   %next = tenon.mul %h, %x
  // CHECK-NEXT:   tenon.yield %next, %h
  %last, %rows = tenon.loop %n, %x, %row reverse = true ({
  ^bb0(%i: tensor<i64>, %h: tensor<2xf32>):
    %next = tenon.mul %h, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    tenon.yield %next, %h : (tensor<2xf32>, tensor<2xf32>) -> ()
  }) : (tensor<i64>, tensor<2xf32>, tensor<1xi64>) -> (tensor<2xf32>, tensor<?x2xf32>)
  return %rows : tensor<?x2xf32>
}
