' A saved template keeps its VBA permanently, so it delegates its formulas to the add-in, which regxl install updates.
Option Explicit
Option Private Module

Private Const IN_ADDIN As Boolean = {{IN_ADDIN}}

Public Function EvaluateFormula(ByVal formulaName As String, ByVal spills As Boolean, ByRef arguments As Variant) As Variant
    Dim addinResult As Variant
    If ShouldDelegateToAddin() Then
        ' Fails where the add-in's macros are disabled, or it is too old to have this function.
        On Error Resume Next
        addinResult = Application.Run("'{{ADDIN_NAME}}'!RegxlFormula", formulaName, spills, arguments)
        On Error GoTo 0
    End If
    If IsArray(addinResult) Then
        EvaluateFormula = addinResult(0)
    Else
        EvaluateFormula = CalculateFormula(formulaName, spills, arguments)
    End If
End Function

' Saved templates call this: its name, arguments and result never change. The array distinguishes a result from a failed Run.
Public Function RegxlFormula(ByVal formulaName As String, ByVal spills As Boolean, ByVal arguments As Variant) As Variant
    RegxlFormula = Array(CalculateFormula(formulaName, spills, arguments))
End Function

' True only if the add-in is loaded. Run would otherwise search the working directory for a file of that name.
Public Function ShouldDelegateToAddin() As Boolean
    Dim loadedAddin As Workbook
    If IN_ADDIN Then Exit Function
    On Error Resume Next
    Set loadedAddin = Application.Workbooks("{{ADDIN_NAME}}")
    On Error GoTo 0
    ShouldDelegateToAddin = Not loadedAddin Is Nothing
End Function
